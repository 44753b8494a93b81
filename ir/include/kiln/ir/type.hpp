#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace kiln::ir {

// clang-format off
enum class Scalar { none, boolean, i8, i16, i32, i64, u8, u16, u32, u64, f32, f64, f16, bf16, e4m3, e5m2 };
// clang-format on

// One scalar's bit pattern, zero-extended. A boolean is 0 or 1.
using Bits = std::uint64_t;

enum class ScalarKind { none, boolean, signed_integer, unsigned_integer, floating };

struct ScalarInfo {
  Scalar scalar;
  std::string_view name;
  ScalarKind kind;
  std::uint8_t bytes;
};

// One row for each `Scalar`. Everything else that is asked of a type follows from these.
inline constexpr auto kScalars = std::to_array<ScalarInfo>({
    {Scalar::none, "none", ScalarKind::none, 0},
    {Scalar::boolean, "bool", ScalarKind::boolean, 1},
    {Scalar::i8, "i8", ScalarKind::signed_integer, 1},
    {Scalar::i16, "i16", ScalarKind::signed_integer, 2},
    {Scalar::i32, "i32", ScalarKind::signed_integer, 4},
    {Scalar::i64, "i64", ScalarKind::signed_integer, 8},
    {Scalar::u8, "u8", ScalarKind::unsigned_integer, 1},
    {Scalar::u16, "u16", ScalarKind::unsigned_integer, 2},
    {Scalar::u32, "u32", ScalarKind::unsigned_integer, 4},
    {Scalar::u64, "u64", ScalarKind::unsigned_integer, 8},
    {Scalar::f32, "f32", ScalarKind::floating, 4},
    {Scalar::f64, "f64", ScalarKind::floating, 8},
    {Scalar::f16, "f16", ScalarKind::floating, 2},
    {Scalar::bf16, "bf16", ScalarKind::floating, 2},
    {Scalar::e4m3, "e4m3", ScalarKind::floating, 1},
    {Scalar::e5m2, "e5m2", ScalarKind::floating, 1},
});

constexpr const ScalarInfo& info(Scalar scalar) { return kScalars[static_cast<std::size_t>(scalar)]; }

// A scalar, or a line of them. A line of one lane is the scalar itself.
struct Type {
  Scalar scalar = Scalar::none;
  std::uint8_t lanes = 1;

  [[nodiscard]] constexpr bool is_none() const { return scalar == Scalar::none; }
  [[nodiscard]] constexpr bool is_bool() const { return scalar == Scalar::boolean; }
  [[nodiscard]] constexpr bool is_signed() const { return info(scalar).kind == ScalarKind::signed_integer; }
  [[nodiscard]] constexpr bool is_unsigned() const { return info(scalar).kind == ScalarKind::unsigned_integer; }
  [[nodiscard]] constexpr bool is_integer() const { return is_signed() || is_unsigned(); }
  [[nodiscard]] constexpr bool is_float() const { return info(scalar).kind == ScalarKind::floating; }
  [[nodiscard]] constexpr bool is_small_float() const { return is_float() && scalar_bytes() < 4; }
  [[nodiscard]] constexpr bool is_fp8() const { return is_float() && scalar_bytes() == 1; }
  [[nodiscard]] constexpr bool is_line() const { return lanes > 1; }

  // The size of one lane in memory.
  [[nodiscard]] constexpr std::uint32_t scalar_bytes() const { return info(scalar).bytes; }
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
