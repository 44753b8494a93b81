#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace kiln::ir {

// clang-format off
enum class Scalar : std::uint8_t { none, boolean, i8, i16, i32, i64, u8, u16, u32, u64, f32, f64, f16, bf16, e4m3, e5m2 };
// clang-format on

// One scalar's bit pattern, zero-extended. A boolean is 0 or 1.
using Bits = std::uint64_t;

// A scalar, or a line of them. A line of one lane is the scalar itself.
struct Type {
  Scalar scalar = Scalar::none;
  std::uint8_t lanes = 1;

  [[nodiscard]] constexpr bool is_none() const { return scalar == Scalar::none; }
  [[nodiscard]] constexpr bool is_bool() const { return scalar == Scalar::boolean; }
  [[nodiscard]] constexpr bool is_signed() const { return scalar >= Scalar::i8 && scalar <= Scalar::i64; }
  [[nodiscard]] constexpr bool is_unsigned() const { return scalar >= Scalar::u8 && scalar <= Scalar::u64; }
  [[nodiscard]] constexpr bool is_integer() const { return is_signed() || is_unsigned(); }
  [[nodiscard]] constexpr bool is_float() const { return scalar >= Scalar::f32; }
  [[nodiscard]] constexpr bool is_small_float() const { return scalar >= Scalar::f16; }
  [[nodiscard]] constexpr bool is_fp8() const { return scalar >= Scalar::e4m3; }
  [[nodiscard]] constexpr bool is_line() const { return lanes > 1; }

  // The size of one lane in memory.
  [[nodiscard]] constexpr std::uint32_t scalar_bytes() const {
    switch (scalar) {
      case Scalar::none: return 0;
      case Scalar::boolean:
      case Scalar::i8:
      case Scalar::u8:
      case Scalar::e4m3:
      case Scalar::e5m2: return 1;
      case Scalar::i16:
      case Scalar::u16:
      case Scalar::f16:
      case Scalar::bf16: return 2;
      case Scalar::i32:
      case Scalar::u32:
      case Scalar::f32: return 4;
      case Scalar::i64:
      case Scalar::u64:
      case Scalar::f64: return 8;
    }
    return 0;
  }
  [[nodiscard]] constexpr std::uint32_t bytes() const { return scalar_bytes() * lanes; }
  [[nodiscard]] constexpr std::uint32_t width() const { return is_bool() ? 1 : 8 * scalar_bytes(); }
  [[nodiscard]] constexpr Bits all_ones() const { return width() == 64 ? ~Bits{0} : (Bits{1} << width()) - 1; }

  // The number that an integer's bits stand for. A u64 past the signed range wraps.
  [[nodiscard]] constexpr std::int64_t extend(Bits bits) const {
    const std::uint32_t unused = is_signed() ? 64 - width() : 0;
    return static_cast<std::int64_t>(bits << unused) >> unused;
  }

  [[nodiscard]] constexpr Type element() const { return {scalar, 1}; }
  [[nodiscard]] constexpr Type with_scalar(Scalar other) const { return {other, lanes}; }
  [[nodiscard]] constexpr Type as_unsigned() const {
    switch (scalar_bytes()) {
      case 1: return with_scalar(Scalar::u8);
      case 2: return with_scalar(Scalar::u16);
      case 4: return with_scalar(Scalar::u32);
      default: return with_scalar(Scalar::u64);
    }
  }
  [[nodiscard]] constexpr Type with_lanes(std::uint32_t count) const {
    return {scalar, static_cast<std::uint8_t>(count)};
  }

  friend constexpr bool operator==(Type, Type) = default;
};

inline constexpr Type kNone{};
inline constexpr Type kBool{Scalar::boolean};
inline constexpr Type kI32{Scalar::i32};
inline constexpr Type kI64{Scalar::i64};
inline constexpr Type kU32{Scalar::u32};
inline constexpr Type kU64{Scalar::u64};
inline constexpr Type kF32{Scalar::f32};
inline constexpr Type kF64{Scalar::f64};

// "f32", "bool", "u8x4".
std::string to_string(Type type);
std::optional<Type> parse_type(std::string_view text);

}  // namespace kiln::ir
