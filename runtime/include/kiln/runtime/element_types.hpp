#pragma once

#include <kiln/ir/small_float.hpp>
#include <kiln/ir/type.hpp>

#include <bit>
#include <cstdint>
#include <string>
#include <type_traits>

namespace kiln {

using i8 = std::int8_t;
using i16 = std::int16_t;
using i32 = std::int32_t;
using i64 = std::int64_t;
using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using f32 = float;
using f64 = double;
using f16 = ir::SmallFloat<ir::Scalar::f16>;
using bf16 = ir::SmallFloat<ir::Scalar::bf16>;

// Floats of 8 bits, for storage and conversion only. Converting a number that is too large gives the largest finite
// one: 448 for `e4m3`, and 57344 for `e5m2`.
using e4m3 = ir::SmallFloat<ir::Scalar::e4m3>;
using e5m2 = ir::SmallFloat<ir::Scalar::e5m2>;

namespace detail {

template <class...>
inline constexpr bool kNever = false;

// The IR's name for an element type; `none` for any other C++ type.
template <class T>
inline constexpr ir::Scalar kScalarOf = std::is_same_v<T, bool>  ? ir::Scalar::boolean
                                        : std::is_same_v<T, i8>  ? ir::Scalar::i8
                                        : std::is_same_v<T, i16> ? ir::Scalar::i16
                                        : std::is_same_v<T, i32> ? ir::Scalar::i32
                                        : std::is_same_v<T, i64> ? ir::Scalar::i64
                                        : std::is_same_v<T, u8>  ? ir::Scalar::u8
                                        : std::is_same_v<T, u16> ? ir::Scalar::u16
                                        : std::is_same_v<T, u32> ? ir::Scalar::u32
                                        : std::is_same_v<T, u64> ? ir::Scalar::u64
                                        : std::is_same_v<T, f32> ? ir::Scalar::f32
                                        : std::is_same_v<T, f64> ? ir::Scalar::f64
                                                                 : ir::Scalar::none;

template <ir::Scalar kScalar>
inline constexpr ir::Scalar kScalarOf<ir::SmallFloat<kScalar>> = kScalar;

template <class T>
concept ElementType = kScalarOf<T> != ir::Scalar::none;

template <class T>
concept HostInteger = std::is_integral_v<T> || (std::is_enum_v<T> && std::is_convertible_v<T, int>);

template <class T>
concept HostNumber = HostInteger<T> || std::is_floating_point_v<T> || ir::kIsSmallFloat<T>;

template <ElementType T>
constexpr ir::Bits bits_of(T value) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::bit_cast<std::conditional_t<sizeof(T) == 4, u32, u64>>(value);
  } else if constexpr (ir::kIsSmallFloat<T>) {
    return value.bits();
  } else {
    return static_cast<ir::Bits>(value) & ir::Type{kScalarOf<T>}.all_ones();
  }
}

template <ElementType T>
constexpr T number_from_bits(ir::Bits bits) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::bit_cast<T>(static_cast<std::conditional_t<sizeof(T) == 4, u32, u64>>(bits));
  } else if constexpr (ir::kIsSmallFloat<T>) {
    return T::from_bits(static_cast<typename T::Word>(bits));
  } else {
    return static_cast<T>(bits);
  }
}

// Holds a host integer of any type exactly, so that the code that narrows it can refuse a value that does not fit.
struct WideInteger {
  u64 bits = 0;  // Sign-extended.
  bool negative = false;

  constexpr WideInteger() = default;
  template <HostInteger T>
  constexpr WideInteger(T value) : bits(static_cast<u64>(value)) {  // NOLINT(*-explicit-constructor)
    if constexpr (std::is_signed_v<decltype(+value)>) negative = +value < 0;
  }

  // Whether the integer or bool `type` can represent this number exactly.
  [[nodiscard]] constexpr bool fits(ir::Type type) const {
    const u64 largest = type.all_ones() >> (type.is_signed() ? 1 : 0);
    return negative ? type.is_signed() && ~bits <= largest : bits <= largest;
  }

  [[nodiscard]] std::string text() const {
    return negative ? std::to_string(static_cast<i64>(bits)) : std::to_string(bits);
  }
};

// A file and a line in the user's program, for error messages. A parameter `SourceLine at = {}` captures the caller's
// line, so users never pass one.
struct SourceLine {
  const char* file;
  u32 line;

  // NOLINTNEXTLINE(*-explicit-constructor)
  constexpr SourceLine(const char* path = __builtin_FILE(), u32 number = __builtin_LINE()) : file(path), line(number) {}
};

}  // namespace detail
}  // namespace kiln
