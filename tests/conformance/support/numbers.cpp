#include "tests/conformance/support/numbers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace kiln::conformance {

static_assert(std::numeric_limits<long double>::digits >= 64, "the references need every u64 to be a long double");

namespace {

int least_exponent(ElementType type) { return 2 - (1 << (type.width - type.fraction_bits - 2)); }
u64 sign_of(ElementType type) { return u64{1} << (type.width - 1); }

// e4m3 gives up its infinities, and all its NaNs but one, for larger numbers.
u64 largest_of(ElementType type) {
  return sign_of(type) - 1 - (type.fraction_bits == 3 ? 1 : u64{1} << type.fraction_bits);
}

long double small_real(ElementType type, u64 bits) {
  const u64 code = bits % sign_of(type);
  const u64 unit = u64{1} << type.fraction_bits;
  const int binade = static_cast<int>(std::max<u64>(code / unit, 1)) - 1;
  long double size =
      std::ldexp(static_cast<long double>(code - (binade * unit)), least_exponent(type) + binade - type.fraction_bits);
  if (code > largest_of(type)) size = code % unit == 0 ? HUGE_VALL : std::nanl("");
  return code == bits ? size : -size;
}

u64 small_bits(ElementType type, long double value) {
  if (std::isnan(value)) return sign_of(type) - 1;
  const long double size = std::min(std::abs(value), 0x1p200L);
  const int exponent = std::max(std::ilogb(size), least_exponent(type));
  const u64 code = (static_cast<u64>(exponent - least_exponent(type)) << type.fraction_bits) +
                   static_cast<u64>(std::nearbyint(std::ldexp(size, type.fraction_bits - exponent)));
  return std::min(code, largest_of(type) + (type.width == 8 ? 0 : 1)) + (std::signbit(value) ? sign_of(type) : 0);
}

}  // namespace

std::string ElementType::name() const {
  if (fraction_bits != 0) return fmt::format("e{}m{}", width - 1 - fraction_bits, fraction_bits);
  if (is_bool()) return "bool";
  if (is_float()) return fmt::format("f{}", width);
  return fmt::format("{}{}", is_signed() ? 'i' : 'u', width);
}

Wide ElementType::lowest() const { return is_signed() ? -(Wide{1} << (width - 1)) : 0; }

Wide ElementType::highest() const { return lowest() + (Wide{1} << width) - 1; }

u64 ElementType::from_integer(Wide value) const {
  if (is_bool() || is_float()) return from_real(static_cast<long double>(value));
  return static_cast<u64>(value) & (~u64{0} >> (64 - width));
}

u64 ElementType::from_real(long double value) const {
  if (is_bool()) return value != 0 ? 1 : 0;
  if (fraction_bits != 0) return small_bits(*this, value);
  if (is_float()) {
    return width == 32 ? std::bit_cast<u32>(static_cast<f32>(value)) : std::bit_cast<u64>(static_cast<f64>(value));
  }
  if (std::isnan(value)) return 0;
  return from_integer(
      static_cast<Wide>(std::clamp(value, static_cast<long double>(lowest()), static_cast<long double>(highest()))));
}

Wide ElementType::integer(u64 bits) const {
  if (is_float()) return static_cast<Wide>(real(bits));
  return bits > highest() ? bits - (Wide{1} << width) : bits;
}

long double ElementType::real(u64 bits) const {
  if (!is_float()) return static_cast<long double>(integer(bits));
  if (fraction_bits != 0) return small_real(*this, bits);
  return width == 32 ? std::bit_cast<f32>(static_cast<u32>(bits)) : std::bit_cast<f64>(bits);
}

std::string ElementType::show(u64 bits) const {
  if (is_float()) return fmt::format("{} ({:#x})", static_cast<f64>(real(bits)), bits);
  return fmt::format("{}", integer(bits));
}

// The finaliser of SplitMix64.
u64 scramble(u64 seed) {
  u64 bits = seed + 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

}  // namespace kiln::conformance
