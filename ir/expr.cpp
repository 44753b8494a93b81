#include "ir/expr.hpp"

#include <kiln/support/error.hpp>

#include <utility>
#include <vector>

namespace kiln::ir {
namespace {

Expr first_value(std::initializer_list<Operand> operands) {
  for (const Operand& operand : operands) {
    if (const Expr* value = operand.value()) return *value;
  }
  support::internal_error("a formula has only host numbers, and so no type");
}

Expr convert(Op op, Expr value, Scalar to) {
  if (value.type().scalar == to) return value;
  return {value.builder(), value.builder().emit(op, Type{to}, {value.id()})};
}

}  // namespace

Id Operand::as(Builder& builder, Type type) const {
  if (const Expr* expr = value()) return expr->id();
  if (const double* real = std::get_if<double>(&value_)) return builder.number(type, *real);
  const std::int64_t integer = std::get<std::int64_t>(value_);
  return type.is_float() ? builder.number(type, static_cast<double>(integer))
                         : builder.constant(type, static_cast<Bits>(integer));
}

Expr apply(Op op, std::initializer_list<Operand> operands) {
  const Expr model = first_value(operands);
  Ids ids;
  ids.reserve(operands.size());
  for (const Operand& operand : operands) ids.push_back(like(model, operand).id());
  return {model.builder(), model.builder().emit(op, std::move(ids))};
}

Expr like(Expr model, Operand number) { return {model.builder(), number.as(model.builder(), model.type())}; }

Expr select(Expr condition, Operand if_true, Operand if_false) {
  const Expr model = first_value({if_true, if_false});
  Builder& builder = model.builder();
  return {builder, builder.emit(Op::select, {condition.id(), like(model, if_true).id(), like(model, if_false).id()})};
}

Expr cast(Expr value, Scalar to) { return convert(Op::cast, value, to); }
Expr cast_in_range(Expr value, Scalar to) { return convert(Op::cast_in_range, value, to); }
Expr bitcast(Expr value, Scalar to) { return convert(Op::bitcast, value, to); }

Expr any_lane(Expr condition) {
  if (!condition.type().is_line()) return condition;
  Builder& builder = condition.builder();
  const auto lane = [&](std::uint32_t index) {
    return Expr(builder, builder.emit(Op::extract, {condition.id(), builder.constant(kU32, index)}));
  };
  Expr any = lane(0);
  for (std::uint32_t index = 1; index < condition.type().lanes; ++index) any = any | lane(index);
  return any;
}

}  // namespace kiln::ir
