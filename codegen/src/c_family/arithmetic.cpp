#include "c_family/arithmetic.hpp"

#include <kiln/ir/error.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

namespace kiln::codegen::c_family {
namespace {

using ir::Op;

struct Spelling {
  Op op;
  std::string_view text;
};

constexpr auto kOperators = std::to_array<Spelling>({
    {Op::add, "+"},
    {Op::sub, "-"},
    {Op::mul, "*"},
    {Op::div, "/"},
    {Op::rem, "%"},
    {Op::shl, "<<"},
    {Op::shr, ">>"},
    {Op::bit_and, "&"},
    {Op::bit_or, "|"},
    {Op::bit_xor, "^"},
    {Op::eq, "=="},
    {Op::ne, "!="},
    {Op::lt, "<"},
    {Op::le, "<="},
});
constexpr auto kLogic = std::to_array<Spelling>(
    {{Op::bit_and, "&&"}, {Op::bit_or, "||"}, {Op::bit_xor, "!="}, {Op::eq, "=="}, {Op::ne, "!="}});

// With the operands swapped.
constexpr auto kOpposites = std::to_array<Spelling>({{Op::eq, "!="}, {Op::ne, "=="}, {Op::lt, "<="}, {Op::le, "<"}});

// The other functions of doubles have their operation's name, and those of floats add an `f`.
constexpr auto kRenamed =
    std::to_array<Spelling>({{Op::abs, "fabs"}, {Op::min, "fmin"}, {Op::max, "fmax"}, {Op::round, "rint"}});
constexpr auto kApproximations = std::to_array<Spelling>(
    {{Op::div, "__fdividef"}, {Op::exp, "__expf"}, {Op::log, "__logf"}, {Op::sin, "__sinf"}, {Op::cos, "__cosf"}});

std::string_view spelling(std::span<const Spelling> table, Op op) {
  const auto row = std::ranges::find(table, op, &Spelling::op);
  return row == table.end() ? "" : row->text;
}

std::string_view double_function(Op op) {
  const std::string_view renamed = spelling(kRenamed, op);
  return renamed.empty() ? info(op).name : renamed;
}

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
Term real_literal(Real value, ir::Bits bits) {
  constexpr bool kIsFloat = sizeof(Real) == 4;
  if (!std::isfinite(value) || std::fpclassify(value) == FP_SUBNORMAL) {
    return {{kIsFloat ? fmt::format("__uint_as_float({:#x}u)", bits)
                      : fmt::format("__longlong_as_double({:#x}ull)", bits)}};
  }
  const std::string digits = fmt::format("{}", value);
  return number(digits + (digits.find_first_of(".e") == std::string::npos ? ".0" : "") + (kIsFloat ? "f" : ""));
}

}  // namespace

Term Arithmetic::literal(ir::Type type, ir::Bits bits) {
  if (type.is_bool()) return {{bits != 0 ? "true" : "false"}};
  if (type.is_small_float()) return {{fmt::format("{:#x}", bits)}};
  if (type.scalar == ir::Scalar::f32) return real_literal(std::bit_cast<float>(static_cast<std::uint32_t>(bits)), bits);
  if (type.is_float()) return real_literal(std::bit_cast<double>(bits), bits);
  const std::string_view length = type.width() == 64 ? "ll" : "";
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

bool Arithmetic::has_plain_literal(ir::Type type, ir::Bits bits) { return !literal(type, bits).text.starts_with("__"); }

bool Arithmetic::calls(std::string_view name) {
  const auto is_function = [](std::string_view text) {
    return std::ranges::any_of(ir::kOps, [&](const ir::OpInfo& op) { return double_function(op.op) == text; });
  };
  return is_function(name) || (name.ends_with('f') && is_function(name.substr(0, name.size() - 1)));
}

Term Arithmetic::narrowed(ir::Type type, const Expression& promoted) {
  return {type.is_integer() && type.width() < 32 ? call(prelude_->type(type), {promoted}) : promoted};
}

Term Arithmetic::convert(ir::Type from, ir::Type to, const Term& value) {
  if (from == to) return value;
  if (to.is_bool()) return {binary(value, "!=", literal(from, 0))};
  if (value.as_unsigned && to == from.as_unsigned() && to.width() >= 32) return {*value.as_unsigned};
  Term converted{call(prelude_->type(to), {value})};
  if (from == to.as_unsigned() && to.is_integer() && to.width() >= 32) converted.as_unsigned = value;
  return converted;
}

Term Arithmetic::reinterpret(ir::Type from, ir::Type to, const Term& value) {
  if (from.is_small_float() || to.is_small_float()) return convert(as_stored(from), as_stored(to), value);
  if (from.is_float() == to.is_float()) return convert(from, to, value);
  const bool is_wide = to.width() == 64;
  const ir::Type word = is_wide ? ir::kI64 : ir::kU32;
  if (to.is_float()) return {call(is_wide ? "__longlong_as_double" : "__uint_as_float", {convert(from, word, value)})};
  return convert(word, to, {call(is_wide ? "__double_as_longlong" : "__float_as_uint", {value})});
}

Term Arithmetic::on_floats(Op op, ir::Type type, std::span<const Term> operands) {
  const bool is_float = type.width() == 32;
  if (const auto rough = spelling(kApproximations, op); is_float && math_ == Math::fast && !rough.empty())
    return {call_on(rough, operands)};
  if (op == Op::mul && math_ == Math::strict && dialect_->strict_pragma.empty())
    return {call_on(is_float ? "__fmul_rn" : "__dmul_rn", operands)};
  if (const auto symbol = spelling(kOperators, op); !symbol.empty()) return {binary(operands[0], symbol, operands[1])};
  if (op == Op::neg) return {prefix("-", operands[0])};
  if (op == Op::is_nan || op == Op::is_inf) return {call_on(op == Op::is_nan ? "isnan" : "isinf", operands)};
  return {call_on(fmt::format("{}{}", double_function(op), is_float ? "f" : ""), operands)};
}

// In C only unsigned arithmetic wraps, and what is narrower than `int` is promoted to a signed type.
Term Arithmetic::wrapping(Op op, ir::Type type, std::span<const Term> operands) {
  const ir::Type word = type.width() == 64 ? ir::kU64 : ir::kU32;
  const auto operand = [&](std::size_t index) {
    return operands[index].as_unsigned.value_or(convert(type, word, operands[index]));
  };
  // The bits above a narrow count's own may be anything.
  const Expression result = op == Op::neg ? binary(literal(word, 0), "-", operand(0))
                                          : binary(operand(0), spelling(kOperators, op),
                                                   op == Op::shl ? Expression(operands[1]) : operand(1));
  return type == word ? Term{result} : Term{call(prelude_->type(type), {result}), result};
}

Term Arithmetic::count_bits(Op op, ir::Type type, const Term& value) {
  const auto on = [&](std::string_view name, const Expression& bits) {
    return call(fmt::format("{}{}", name, type.width() == 64 ? "ll" : ""), {bits});
  };
  const Expression result = op == Op::popcount        ? on("__popc", value)
                            : op == Op::leading_zeros ? on("__clz", value)
                            : op == Op::reverse_bits  ? on("__brev", value)
                                                      : on("__clz", on("__brev", value));
  return {call(prelude_->type(type), {result})};
}

Term Arithmetic::on_integers(Op op, ir::Type type, std::span<const Term> operands) {
  switch (op) {
    case Op::add:
    case Op::sub:
    case Op::mul:
    case Op::neg:
    case Op::shl: return wrapping(op, type, operands);
    case Op::abs: return type.is_signed() ? Term{call_on(prelude_->function("wrapping_abs"), operands)} : operands[0];
    case Op::min:
    case Op::max: return narrowed(type, call_on(info(op).name, operands));
    case Op::mul_hi:
      return {
          call_on(fmt::format("__{}mul{}hi", type.is_signed() ? "" : "u", type.width() == 64 ? "64" : ""), operands)};
    case Op::packed_dot: return {call_on("__dp4a", operands)};
    case Op::bit_not: return narrowed(type, prefix("~", operands[0]));
    case Op::popcount:
    case Op::leading_zeros:
    case Op::trailing_zeros:
    case Op::reverse_bits: return count_bits(op, type, operands[0]);
    default: break;
  }
  const Expression result = binary(operands[0], spelling(kOperators, op), operands[1]);
  if (info(op).form != ir::Form::compare) return narrowed(type, result);
  return {result, std::nullopt, binary(operands[1], spelling(kOpposites, op), operands[0])};
}

Term Arithmetic::apply(Op op, ir::Type from, ir::Type to, std::span<const Term> operands) {
  if ((from.is_small_float() || to.is_small_float()) && op != Op::select && op != Op::bitcast)
    return {call_on(prelude_->small_float_function(op, from, to), operands)};
  switch (info(op).form) {
    case ir::Form::select: return narrowed(to, conditional(operands[0], operands[1], operands[2]));
    case ir::Form::cast: return convert(from, to, operands[0]);
    case ir::Form::bitcast: return reinterpret(from, to, operands[0]);
    default: break;
  }
  if (from.is_bool() && op == Op::bit_not) return {operands[0].negated(), std::nullopt, operands[0]};
  if (from.is_bool()) return {binary(operands[0], spelling(kLogic, op), operands[1])};
  return from.is_float() ? on_floats(op, from, operands) : on_integers(op, from, operands);
}

}  // namespace kiln::codegen::c_family
