#pragma once

#include <kiln/ir/type.hpp>
#include <kiln/support/float_mode.hpp>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <type_traits>

namespace kiln::ir {

// The encoding of a float that is narrower than f32. Codes leave out the sign, and are ordered as their numbers are.
struct SmallFormat {
  int width;
  int fraction_bits;
  std::uint32_t largest;   // The code of the largest finite number.
  std::uint32_t overflow;  // The code that anything larger becomes.
  std::uint32_t nan;
  bool has_infinity = true;

  [[nodiscard]] constexpr int bias() const { return (1 << (width - fraction_bits - 2)) - 1; }
  [[nodiscard]] constexpr std::uint32_t sign_bit() const { return 1U << (width - 1); }

  // The code of magnitude * 2^exponent, rounded to the nearest and ties to even.
  [[nodiscard]] constexpr std::uint32_t encode(std::uint64_t magnitude, int exponent) const {
    if (magnitude == 0) return 0;
    const int leading = std::max(static_cast<int>(std::bit_width(magnitude)) - 1 + exponent, 1 - bias());
    const int dropped = leading - fraction_bits - exponent;
    if (dropped >= 64) return 0;
    std::uint64_t kept = dropped > 0 ? magnitude >> dropped : magnitude << -dropped;
    if (dropped > 0) {
      const std::uint64_t rest = magnitude - (kept << dropped);
      if (rest + (kept & 1) > std::uint64_t{1} << (dropped - 1)) ++kept;
    }
    const std::uint64_t code = (static_cast<std::uint64_t>(leading + bias() - 1) << fraction_bits) + kept;
    return code > largest ? overflow : static_cast<std::uint32_t>(code);
  }

  [[nodiscard]] constexpr std::uint32_t encode(double number) const {
    constexpr std::uint64_t kUnit = std::uint64_t{1} << 52;
    const std::uint64_t bits = std::bit_cast<std::uint64_t>(number) << 1 >> 1;
    if (bits > 0x7ff * kUnit) return nan;
    return encode((bits % kUnit) + kUnit, static_cast<int>(bits / kUnit) - 1075);
  }

  // Widening a subnormal `float` to a `double` would give zero where the host's mode flushes such numbers.
  [[nodiscard]] constexpr std::uint32_t encode(float number) const {
    constexpr std::uint32_t kUnit = 1U << 23;
    const std::uint32_t bits = std::bit_cast<std::uint32_t>(number) << 1 >> 1;
    if (bits >= 0xff * kUnit) return bits == 0xff * kUnit ? overflow : nan;
    return bits < kUnit ? encode(bits, -149) : encode((bits % kUnit) + kUnit, static_cast<int>(bits / kUnit) - 150);
  }

  // The one product here is exact and normal, so no floating-point mode changes it.
  [[nodiscard]] constexpr float decode(std::uint32_t code) const {
    const std::uint32_t aligned = code << (23 - fraction_bits);
    if (bias() == 127) return std::bit_cast<float>(aligned);
    if (code > largest) return std::bit_cast<float>(aligned | 0x7f800000U);
    if (code >> fraction_bits != 0) return std::bit_cast<float>(aligned + ((127U - bias()) << 23));
    return static_cast<float>(static_cast<int>(code)) * std::bit_cast<float>((128U - bias() - fraction_bits) << 23);
  }
};

// The two of 8 bits are those of the Open Compute Project, in its saturating mode.
constexpr SmallFormat small_format(Scalar scalar) {
  switch (scalar) {
    case Scalar::f16: return {16, 10, 0x7bff, 0x7c00, 0x7e00};
    case Scalar::bf16: return {16, 7, 0x7f7f, 0x7f80, 0x7fc0};
    case Scalar::e4m3: return {8, 3, 0x7e, 0x7e, 0x7f, false};
    default: return {8, 2, 0x7b, 0x7b, 0x7e};
  }
}

// Such a float on the host. It is made from any number with one rounding, and computes as a `float`.
template <Scalar kScalar>
class SmallFloat {
  static constexpr SmallFormat kFormat = small_format(kScalar);

 public:
  using Word = std::conditional_t<kFormat.width == 8, std::uint8_t, std::uint16_t>;

  SmallFloat() = default;

  template <class Number>
    requires(std::is_arithmetic_v<Number> || std::is_enum_v<Number>)
  constexpr SmallFloat(Number number) : bits_(static_cast<Word>(encode(+number))) {}

  template <Scalar kOther>
  constexpr explicit SmallFloat(SmallFloat<kOther> other) : SmallFloat(static_cast<float>(other)) {}

  constexpr operator float() const {
    const float magnitude = kFormat.decode(bits_ % kFormat.sign_bit());
    return bits_ < kFormat.sign_bit() ? magnitude : -magnitude;
  }

  static constexpr SmallFloat from_bits(Word bits) { return std::bit_cast<SmallFloat>(bits); }
  [[nodiscard]] constexpr Word bits() const { return bits_; }

 private:
  template <class Number>
  static constexpr std::uint32_t encode(Number number) {
    if constexpr (std::is_same_v<Number, float> || std::is_same_v<Number, double>) {
      using Signed = std::conditional_t<sizeof(Number) == 4, std::int32_t, std::int64_t>;
      return kFormat.encode(number) | (std::bit_cast<Signed>(number) < 0 ? kFormat.sign_bit() : 0);
    } else if constexpr (std::is_floating_point_v<Number>) {
      const auto narrow = [](Number wide) { return static_cast<double>(wide); };
      return encode(std::is_constant_evaluated() ? narrow(number) : support::in_default_float_mode(number, narrow));
    } else {
      const auto bits = static_cast<std::uint64_t>(number);
      const bool is_negative = std::is_signed_v<Number> && bits >> 63 != 0;
      return is_negative ? kFormat.encode(0 - bits, 0) | kFormat.sign_bit() : kFormat.encode(bits, 0);
    }
  }

  Word bits_;
};

template <class T>
inline constexpr bool kIsSmallFloat = false;
template <Scalar kScalar>
inline constexpr bool kIsSmallFloat<SmallFloat<kScalar>> = true;

}  // namespace kiln::ir
