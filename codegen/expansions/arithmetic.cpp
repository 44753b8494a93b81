#include "codegen/expansions/arithmetic.hpp"

#include <cmath>

#include "ir/expr.hpp"
#include "ir/rewriter.hpp"

namespace kiln::ir {
namespace {

Bits smallest(Type type) { return type.is_signed() ? Bits{1} << (type.width() - 1) : 0; }

// Dividing by one gives what the rules ask of both x / 0 and MIN / -1, and of their remainders.
Id guard_division(Builder& out, const Node& node) {
  const Expr dividend(out, node.operands[0]);
  const Expr divisor(out, node.operands[1]);
  const std::optional<Bits> known = out.function().constant(divisor.id());
  if (known && *known != 0 && (node.type.is_unsigned() || *known != node.type.all_ones())) return Id::none;
  if (node.type.is_unsigned()) return apply(node.op, dividend, max(divisor, 1)).id();
  const Expr is_zero = divisor == 0;
  const Expr is_smallest = dividend == smallest(node.type);
  const Expr overflows = is_smallest & (divisor == -1);
  return apply(node.op, dividend, select(is_zero | overflows, 1, divisor)).id();
}

Id saturate(Expr value, Type to) {
  const double past_largest = std::ldexp(1.0, static_cast<int>(to.width()) - (to.is_signed() ? 1 : 0));
  Expr converted = cast_in_range(max(value, to.is_signed() ? -past_largest : 0.0), to.scalar);
  if (to.is_signed()) converted = select(apply(Op::is_nan, value), 0, converted);
  return select(value >= past_largest, to.all_ones() - smallest(to), converted).id();
}

Id choose_lane(Builder& out, const Node& node) {
  const Id line = node.operands[0];
  const Expr wanted(out, node.operands[1]);
  const std::uint32_t lanes = out.type(line).lanes;
  if (const std::optional<Bits> known = out.function().constant(wanted.id()); known && *known < lanes) return Id::none;
  Id value = node.op == Op::insert ? line : out.constant(node.type, 0);
  for (std::uint32_t lane = 0; lane < lanes; ++lane) {
    const Id index = out.constant(kU32, lane);
    const Id is_wanted = (wanted == lane).id();
    const Id old = out.emit(Op::extract, {line, index});
    value = node.op == Op::insert
                ? out.emit(Op::insert, {value, index, out.emit(Op::select, {is_wanted, node.operands[2], old})})
                : out.emit(Op::select, {is_wanted, old, value});
  }
  return value;
}

}  // namespace

Function expand_undefined_arithmetic(const Function& function) {
  return replace_nodes(function, [](Builder& out, const Node& node) {
    const auto operand = [&](std::size_t index) { return Expr(out, node.operands[index]); };
    switch (node.op) {
      case Op::div:
      case Op::rem: return node.type.is_integer() ? guard_division(out, node) : Id::none;
      case Op::shl:
      case Op::shr: return apply(node.op, operand(0), operand(1) & (node.type.width() - 1)).id();
      case Op::cast:
        return node.type.is_integer() && operand(0).type().is_float() ? saturate(operand(0), node.type) : Id::none;
      case Op::extract:
      case Op::insert: return choose_lane(out, node);
      default: return Id::none;
    }
  });
}

}  // namespace kiln::ir
