#include "codegen/emit/c_family/arithmetic.hpp"

#include <kiln/support/error.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "codegen/emit/c_family/operators.hpp"

namespace kiln::codegen::c_family {
namespace {

using ir::Op;

Expression call_on(std::string_view function, std::span<const Term> x) {
  return x.size() == 1   ? call(function, {x[0]})
         : x.size() == 2 ? call(function, {x[0], x[1]})
                         : call(function, {x[0], x[1], x[2]});
}

ir::Type as_stored(ir::Type type) { return type.is_small_float() ? type.as_unsigned() : type; }

Term number(std::string text) {
  const Precedence precedence = text.starts_with('-') ? Precedence::prefix : Precedence::primary;
  return {{std::move(text), precedence}};
}

template <class Real>
bool is_plain(Real value) {
  return std::isfinite(value) && std::fpclassify(value) != FP_SUBNORMAL;
}

template <class Real>
Term real_literal(Real value) {
  const std::string digits = fmt::format("{}", value);
  return number(digits + (digits.find_first_of(".e") == std::string::npos ? ".0" : "") +
                (sizeof(Real) == 4 ? "f" : ""));
}

float as_float(ir::Bits bits) { return std::bit_cast<float>(static_cast<std::uint32_t>(bits)); }

}  // namespace

Term Arithmetic::literal(ir::Type type, ir::Bits bits) {
  const std::string_view length = type.width() < 64 ? "" : prelude_->dialect().has_short_type_names ? "l" : "ll";
  if (type.is_bool()) return {{bits != 0 ? "true" : "false"}};
  if (type.is_small_float()) return {{fmt::format("{:#x}", bits)}};
  if (!has_plain_literal(type, bits))
    return reinterpret(type.as_unsigned(), type, {{fmt::format("{:#x}u{}", bits, length)}});
  if (type.is_float())
    return type.width() == 32 ? real_literal(as_float(bits)) : real_literal(std::bit_cast<double>(bits));
  const bool is_mask = bits > 0xfff && std::has_single_bit(bits + 1);
  const Expression as_unsigned{is_mask ? fmt::format("{:#x}u{}", bits, length) : fmt::format("{}u{}", bits, length)};
  if (type.is_unsigned() && type.width() >= 32) return {as_unsigned};
  // The most negative number's digits alone would have a wider type.
  const bool is_least = type.width() >= 32 && bits == (type.all_ones() / 2) + 1;
  Term term =
      number(is_least ? fmt::format("(-{}{} - 1)", bits - 1, length) : fmt::format("{}{}", type.extend(bits), length));
  term.as_unsigned = as_unsigned;
  return term;
}

bool Arithmetic::has_plain_literal(ir::Type type, ir::Bits bits) {
  if (type.scalar == ir::Scalar::f32) return is_plain(as_float(bits));
  return type.scalar != ir::Scalar::f64 || is_plain(std::bit_cast<double>(bits));
}

bool Arithmetic::calls(std::string_view name) {
  const auto is_function = [](std::string_view text) {
    return std::ranges::any_of(ir::kOps, [&](const ir::OpInfo& op) { return function_name(op.op) == text; });
  };
  return is_function(name) || (name.ends_with('f') && is_function(name.substr(0, name.size() - 1)));
}

Expression Arithmetic::cast(ir::Type type, const Expression& value) {
  return prelude_->cast(prelude_->type(type), value);
}

Term Arithmetic::narrowed(ir::Type type, const Expression& promoted) {
  return {type.is_integer() && type.width() < 32 ? cast(type, promoted) : promoted};
}

Term Arithmetic::convert(ir::Type from, ir::Type to, const Term& value) {
  if (from == to) return value;
  if (to.is_bool()) return {binary(value, "!=", literal(from, 0))};
  if (value.as_unsigned && to == from.as_unsigned() && to.width() >= 32) return {*value.as_unsigned};
  Term converted{cast(to, value)};
  if (from == to.as_unsigned() && to.is_integer() && to.width() >= 32) converted.as_unsigned = value;
  return converted;
}

Term Arithmetic::reinterpret(ir::Type from, ir::Type to, const Term& value) {
  if (from.is_small_float() || to.is_small_float()) return convert(as_stored(from), as_stored(to), value);
  if (from.is_float() == to.is_float()) return convert(from, to, value);
  const ir::Type word = to.as_unsigned();
  if (to.is_float()) return {prelude_->spell(Op::bitcast, to, std::array{convert(from, word, value)})};
  return convert(word, to, {prelude_->spell(Op::bitcast, word, std::array{value})});
}

Term Arithmetic::spell(Op op, ir::Type type, std::span<const Term> operands, Prelude::Detail detail) {
  if (type.width() >= 32 || prelude_->spells(op, type)) return {prelude_->spell(op, type, operands, detail)};
  const ir::Type stored = as_stored(type);
  std::vector<Term> widened(operands.begin(), operands.end());
  for (Term& operand : std::span(widened).first(info(op).form == ir::Form::shuffle ? 1 : widened.size()))
    operand = convert(stored, ir::kI32, operand);
  return convert(ir::kI32, stored, {prelude_->spell(op, ir::kI32, widened, detail)});
}

Term Arithmetic::on_floats(Op op, ir::Type type, std::span<const Term> operands) {
  if (op == Op::neg) return {prefix("-", operands[0])};
  const std::string_view symbol = symbol_of(kOperators, op);
  if (symbol.empty() || prelude_->spells(op, type)) return spell(op, type, operands);
  return {binary(operands[0], symbol, operands[1])};
}

// In C only unsigned arithmetic wraps, and what is narrower than `int` is promoted to a signed type.
Term Arithmetic::wrapping(Op op, ir::Type type, std::span<const Term> operands) {
  const ir::Type word = type.width() == 64 ? ir::kU64 : ir::kU32;
  const auto operand = [&](std::size_t index) {
    return operands[index].as_unsigned.value_or(convert(type, word, operands[index]));
  };
  // The bits above a narrow count's own may be anything.
  const Expression result = op == Op::neg ? binary(literal(word, 0), "-", operand(0))
                                          : binary(operand(0), symbol_of(kOperators, op),
                                                   op == Op::shl ? Expression(operands[1]) : operand(1));
  return type == word ? Term{result} : Term{cast(type, result), result};
}

Term Arithmetic::on_integers(Op op, ir::Type type, std::span<const Term> operands) {
  switch (op) {
    case Op::add:
    case Op::sub:
    case Op::mul:
    case Op::neg:
    case Op::shl: return wrapping(op, type, operands);
    case Op::abs: return type.is_signed() ? spell(op, type, operands) : operands[0];
    case Op::bit_not: return narrowed(type, prefix("~", operands[0]));
    default: break;
  }
  if (symbol_of(kOperators, op).empty()) return spell(op, type, operands);
  const Expression result = binary(operands[0], symbol_of(kOperators, op), operands[1]);
  if (info(op).form != ir::Form::compare) return narrowed(type, result);
  return {result, std::nullopt, binary(operands[1], symbol_of(kOpposites, op), operands[0])};
}

Term Arithmetic::apply(Op op, ir::Type from, ir::Type to, std::span<const Term> operands) {
  if ((from.is_small_float() || to.is_small_float()) && op != Op::select && op != Op::bitcast) {
    return {prelude_->spells(op, to) ? prelude_->spell(op, to, operands)
                                     : call_on(prelude_->small_float_function(op, from, to), operands)};
  }
  switch (info(op).form) {
    case ir::Form::select: return narrowed(to, conditional(operands[0], operands[1], operands[2]));
    case ir::Form::cast: return convert(from, to, operands[0]);
    case ir::Form::bitcast: return reinterpret(from, to, operands[0]);
    default: break;
  }
  if (from.is_bool() && op == Op::bit_not) return {operands[0].negated(), std::nullopt, operands[0]};
  if (from.is_bool()) return {binary(operands[0], symbol_of(kLogic, op), operands[1])};
  return from.is_float() ? on_floats(op, from, operands) : on_integers(op, from, operands);
}

}  // namespace kiln::codegen::c_family
