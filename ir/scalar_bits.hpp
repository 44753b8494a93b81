#pragma once

#include <kiln/ir/small_float.hpp>
#include <kiln/support/error.hpp>

#include <bit>
#include <concepts>
#include <cstdint>
#include <type_traits>

// The C++ type behind each `Scalar`, and its values as `Bits`.
namespace kiln::ir {

template <std::floating_point T>
using FloatBits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;

template <class T>
constexpr T from_bits(Bits bits) {
  if constexpr (std::floating_point<T>) {
    return std::bit_cast<T>(static_cast<FloatBits<T>>(bits));
  } else if constexpr (kIsSmallFloat<T>) {
    return T::from_bits(static_cast<typename T::Word>(bits));
  } else {
    return static_cast<T>(bits);
  }
}

template <class T>
constexpr Bits to_bits(T value) {
  if constexpr (std::floating_point<T>) {
    return std::bit_cast<FloatBits<T>>(value);
  } else if constexpr (kIsSmallFloat<T>) {
    return value.bits();
  } else if constexpr (std::same_as<T, bool>) {
    return value ? 1 : 0;
  } else {
    return static_cast<std::make_unsigned_t<T>>(value);
  }
}

// Returns `visit(T{})` for the scalar's type T.
template <class Visit>
auto with_type(Scalar scalar, const Visit& visit) {
  switch (scalar) {
    case Scalar::boolean: return visit(bool{});
    case Scalar::i8: return visit(std::int8_t{});
    case Scalar::i16: return visit(std::int16_t{});
    case Scalar::i32: return visit(std::int32_t{});
    case Scalar::i64: return visit(std::int64_t{});
    case Scalar::u8: return visit(std::uint8_t{});
    case Scalar::u16: return visit(std::uint16_t{});
    case Scalar::u32: return visit(std::uint32_t{});
    case Scalar::u64: return visit(std::uint64_t{});
    case Scalar::f32: return visit(float{});
    case Scalar::f64: return visit(double{});
    case Scalar::f16: return visit(SmallFloat<Scalar::f16>{});
    case Scalar::bf16: return visit(SmallFloat<Scalar::bf16>{});
    case Scalar::e4m3: return visit(SmallFloat<Scalar::e4m3>{});
    case Scalar::e5m2: return visit(SmallFloat<Scalar::e5m2>{});
    case Scalar::none: break;
  }
  support::internal_error("a value has no type");
}

}  // namespace kiln::ir
