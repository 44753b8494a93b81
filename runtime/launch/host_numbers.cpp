#include <kiln/runtime/host_numbers.hpp>
#include <kiln/support/float_mode.hpp>

#include <fmt/format.h>

#include <cmath>

#include "ir/evaluate.hpp"

namespace kiln::detail {
namespace {

using ir::Scalar;

f64 as_double(Scalar type, ir::Bits bits) {
  return std::bit_cast<f64>(ir::evaluate(ir::Op::cast, Scalar::f64, type, bits));
}

WideInteger as_integer(ir::Type type, ir::Bits bits) {
  return type.is_signed() ? WideInteger(type.extend(bits)) : WideInteger(bits);
}

bool overflows(f64 number, Scalar to, f64 converted) {
  if (!ir::Type{to}.is_fp8()) return std::isfinite(number) && !std::isfinite(converted);
  // These saturate, so the result does not tell. The bound is half a step past the largest finite number.
  const ir::SmallFormat format = ir::small_format(to);
  const f64 largest = format.decode(format.largest);
  return std::abs(number) > largest + ((largest - format.decode(format.largest - 1)) / 2);
}

}  // namespace

std::optional<ir::Bits> HostValue::in(Scalar to) const {
  if (type == to) return bits;
  const ir::Type from{type};
  const ir::Type wanted{to};
  if (!from.is_float() && !wanted.is_float())
    return as_integer(from, bits).fits(wanted) ? std::optional(from.extend(bits) & wanted.all_ones()) : std::nullopt;

  const support::DefaultFloatMode mode;
  const ir::Bits converted = ir::evaluate(ir::Op::cast, to, type, bits);
  const f64 number = as_double(type, bits);
  const f64 result = as_double(to, converted);
  // 2^63 becomes the largest i64, which looks the same as a double, so the bound is tested by itself.
  const bool keeps_value =
      wanted.is_float()
          ? !overflows(number, to, result)
          : result == number && number < std::ldexp(1.0, static_cast<int>(wanted.width()) - wanted.is_signed());
  return keeps_value ? std::optional(converted) : std::nullopt;
}

std::string HostValue::text() const {
  if (!ir::Type{type}.is_float()) return as_integer({type}, bits).text();
  const support::DefaultFloatMode mode;
  const f64 number = as_double(type, bits);
  return type == Scalar::f64 ? fmt::format("{}", number) : fmt::format("{}", static_cast<f32>(number));
}

}  // namespace kiln::detail
