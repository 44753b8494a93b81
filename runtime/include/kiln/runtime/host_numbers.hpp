#pragma once

#include <kiln/runtime/element_types.hpp>

#include <optional>
#include <string>

namespace kiln::detail {

// Holds a host number of any type exactly, until the type that it must take is known. It stores bits, so neither the
// host's floating-point mode nor the caller's compiler flags can change the value.
struct HostValue {
  ir::Scalar type = ir::Scalar::none;
  ir::Bits bits = 0;

  constexpr HostValue(ir::Scalar own_type, ir::Bits own_bits) : type(own_type), bits(own_bits) {}
  constexpr HostValue(WideInteger number)  // NOLINT(*-explicit-constructor)
      : type(number.negative ? ir::Scalar::i64 : ir::Scalar::u64), bits(number.bits) {}

  template <HostNumber T>
  constexpr HostValue(T number) {  // NOLINT(*-explicit-constructor)
    if constexpr (HostInteger<T>) {
      *this = WideInteger(number);
    } else if constexpr (ElementType<T>) {
      *this = {kScalarOf<T>, bits_of(number)};
    } else {
      *this = static_cast<f64>(number);
    }
  }

  // The number's bits in the type `to`, or nothing if it would not keep its value there. A float type may round it, but
  // a finite number must stay within that type's range.
  [[nodiscard]] std::optional<ir::Bits> in(ir::Scalar to) const;

  [[nodiscard]] std::string text() const;
};

// Converts as `HostValue::in` does. The common cases are inline, because every launch converts each of its numbers.
template <ElementType To, HostNumber From>
std::optional<To> exactly(From number) {
  if constexpr (std::is_same_v<To, From>) {
    return number;
  } else if constexpr (std::is_integral_v<To> && HostInteger<From>) {
    return WideInteger(number).fits({kScalarOf<To>}) ? std::optional(static_cast<To>(number)) : std::nullopt;
  } else {
    const std::optional<ir::Bits> bits = HostValue(number).in(kScalarOf<To>);
    return bits ? std::optional(number_from_bits<To>(*bits)) : std::nullopt;
  }
}

}  // namespace kiln::detail
