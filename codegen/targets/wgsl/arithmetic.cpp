#include "codegen/targets/wgsl/arithmetic.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "codegen/emit/c_family/operators.hpp"

namespace kiln::codegen::wgsl {
namespace {

using c_family::call;
using c_family::kLogic;
using c_family::kOperators;
using c_family::kOpposites;
using c_family::Precedence;
using c_family::symbol_of;
using ir::Op;

constexpr auto kBitCounts = std::to_array<c_family::Symbol>({{Op::popcount, "countOneBits"},
                                                             {Op::leading_zeros, "countLeadingZeros"},
                                                             {Op::trailing_zeros, "countTrailingZeros"},
                                                             {Op::reverse_bits, "reverseBits"}});

Term call_on(std::string_view function, std::span<const Term> x) {
  return {x.size() == 1   ? call(function, {x[0]})
          : x.size() == 2 ? call(function, {x[0], x[1]})
                          : call(function, {x[0], x[1], x[2]})};
}

Term number(std::string text) {
  const Precedence precedence = text.starts_with('-') ? Precedence::prefix : Precedence::primary;
  return {{std::move(text), precedence}};
}

float as_f32(ir::Bits bits) { return std::bit_cast<float>(static_cast<std::uint32_t>(bits)); }

// Shifts do not chain in WGSL.
Expression shifted(Expression value) {
  return value.precedence == Precedence::shift ? Expression{'(' + value.text + ')'} : std::move(value);
}

}  // namespace

bool Arithmetic::has_plain_literal(ir::Type type, ir::Bits bits) {
  if (!type.is_float() || bits == 0) return true;
  return type.width() == 32 ? std::isnormal(as_f32(bits)) : std::isnormal(std::bit_cast<double>(bits));
}

Term Arithmetic::literal(ir::Type type, ir::Bits bits) {
  const std::string_view length = type.width() == 64 ? "l" : "";
  if (type.is_bool()) return {{bits != 0 ? "true" : "false"}};
  if (!has_plain_literal(type, bits))
    return {{fmt::format("{}({:#x}{}u)", helpers_->use("from_bits", type), bits, length)}};
  if (type.is_float()) {
    // A compiler may read the digits as an f64 first, and find the largest f32's shortest form to be too large.
    const bool is_short = type.width() == 32 && std::abs(as_f32(bits)) < 0x1p127F;
    const double wide = type.width() == 32 ? static_cast<double>(as_f32(bits)) : std::bit_cast<double>(bits);
    const std::string digits = is_short ? fmt::format("{}", as_f32(bits)) : fmt::format("{}", wide);
    return number(fmt::format("{}{}{}f", digits, digits.find_first_of(".e") == std::string::npos ? ".0" : "", length));
  }
  if (type.is_unsigned()) {
    const bool is_mask = bits > 0xffff || (bits > 0xfff && std::has_single_bit(bits + 1));
    return {{is_mask ? fmt::format("{:#x}{}u", bits, length) : fmt::format("{}{}u", bits, length)}};
  }
  // The most negative number's digits alone do not fit.
  if (bits == (type.all_ones() / 2) + 1) return {{fmt::format("{}(-{} - 1)", to_string(type), bits - 1)}};
  return number(fmt::format("{}{}i", type.extend(bits), length));
}

Term Arithmetic::convert(ir::Type from, ir::Type to, const Term& value) {
  if (from == to) return value;
  if (to.is_bool()) return apply(Op::ne, from, to, std::array{value, literal(from, 0)});
  // It is the source's sign that says how to extend it.
  if (from.is_integer() && to.is_integer() && from.width() != to.width() && from.is_signed() != to.is_signed()) {
    const ir::Type between = from.is_unsigned() ? to.as_unsigned() : to.width() == 64 ? ir::kI64 : ir::kI32;
    return convert(between, to, convert(from, between, value));
  }
  return {call(to_string(to), {value})};
}

Term Arithmetic::reinterpret(ir::Type from, ir::Type to, const Term& value) {
  if (from.is_float() == to.is_float()) return convert(from, to, value);
  return {call(fmt::format("bitcast<{}>", to_string(to)), {value})};
}

Term Arithmetic::on_floats(Op op, ir::Type type, std::span<const Term> operands) {
  // wgpu's `!=` is false for NaN.
  if (op == Op::ne) return apply(Op::bit_not, ir::kBool, ir::kBool, std::array{on_floats(Op::eq, type, operands)});
  if (const auto symbol = symbol_of(kOperators, op); !symbol.empty()) return {binary(operands[0], symbol, operands[1])};
  if (op == Op::neg) return {prefix("-", operands[0])};
  if (op == Op::rsqrt) return call_on("inverseSqrt", operands);
  const bool minds_nan = op == Op::is_nan || op == Op::is_inf || (math_ != Math::fast && arity(op) == 2);
  return call_on(minds_nan ? helpers_->use(info(op).name, type) : std::string(info(op).name), operands);
}

Term Arithmetic::on_integers(Op op, ir::Type type, std::span<const Term> operands) {
  if (const auto function = symbol_of(kBitCounts, op); !function.empty())
    return convert(ir::kU32, type, {call(function, {convert(type, ir::kU32, operands[0])})});
  if (op == Op::mul_hi || (op == Op::rem && type.is_signed()))
    return call_on(helpers_->use(info(op).name, type), operands);
  if (op == Op::neg) return {binary(literal(type, 0), "-", operands[0])};
  if (op == Op::bit_not) return {prefix("~", operands[0])};
  const std::string_view symbol = symbol_of(kOperators, op);
  if (symbol.empty()) return call_on(info(op).name, operands);
  if (op == Op::shl || op == Op::shr) return {binary(shifted(operands[0]), symbol, operands[1])};
  const Expression result = binary(operands[0], symbol, operands[1]);
  if (info(op).form != ir::Form::compare) return {result};
  return {result, std::nullopt, binary(operands[1], symbol_of(kOpposites, op), operands[0])};
}

Term Arithmetic::apply(Op op, ir::Type from, ir::Type to, std::span<const Term> operands) {
  switch (info(op).form) {
    case ir::Form::select: return {call("select", {operands[2], operands[1], operands[0]})};
    case ir::Form::cast: return convert(from, to, operands[0]);
    case ir::Form::bitcast: return reinterpret(from, to, operands[0]);
    default: break;
  }
  if (from.is_bool() && op == Op::bit_not) return {operands[0].negated(), std::nullopt, operands[0]};
  if (from.is_bool()) return {binary(operands[0], symbol_of(kLogic, op), operands[1])};
  return from.is_float() ? on_floats(op, from, operands) : on_integers(op, from, operands);
}

}  // namespace kiln::codegen::wgsl
