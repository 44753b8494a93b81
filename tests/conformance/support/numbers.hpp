#pragma once

#include <kiln/kiln.hpp>

#include <string>
#include <type_traits>

// Values of every element type as 64 bits and a description, so that checks are compiled once rather than per type.
namespace kiln::conformance {

// Holds any integer of a kernel, and the sum or difference of two.
__extension__ using Wide = __int128;

template <class V>
struct Lane {
  using Type = V;
};
template <class T>
struct Lane<Line<T>> {
  using Type = T;
};

struct ElementType {
  enum class Kind : u8 { boolean, signed_integer, unsigned_integer, floating };
  Kind kind;
  int width;
  int fraction_bits = 0;  // Only for a float that is narrower than f32.

  [[nodiscard]] bool is_bool() const { return kind == Kind::boolean; }
  [[nodiscard]] bool is_signed() const { return kind == Kind::signed_integer; }
  [[nodiscard]] bool is_float() const { return kind == Kind::floating; }
  [[nodiscard]] std::string name() const;

  // The range of an integer type.
  [[nodiscard]] Wide lowest() const;
  [[nodiscard]] Wide highest() const;

  // To bits. An integer type wraps a whole number, and truncates and saturates a real one. A float type rounds.
  [[nodiscard]] u64 from_integer(Wide value) const;
  [[nodiscard]] u64 from_real(long double value) const;

  // From bits. `real` is exact for every type.
  [[nodiscard]] Wide integer(u64 bits) const;
  [[nodiscard]] long double real(u64 bits) const;
  [[nodiscard]] std::string show(u64 bits) const;

  [[nodiscard]] Wide wrap(Wide value) const { return integer(from_integer(value)); }
};

template <class T>
inline constexpr int kFractionBits = std::is_same_v<T, f16>    ? 10
                                     : std::is_same_v<T, bf16> ? 7
                                     : std::is_same_v<T, e4m3> ? 3
                                     : std::is_same_v<T, e5m2> ? 2
                                                               : 0;

template <class T>
inline constexpr bool kIsFloat = std::is_floating_point_v<T> || kFractionBits<T> != 0;

template <class V, class T = typename Lane<V>::Type>
inline constexpr ElementType kTypeOf{std::is_same_v<T, bool> ? ElementType::Kind::boolean
                                     : kIsFloat<T>           ? ElementType::Kind::floating
                                     : std::is_signed_v<T>   ? ElementType::Kind::signed_integer
                                                             : ElementType::Kind::unsigned_integer,
                                     8 * sizeof(T), kFractionBits<T>};

template <class T>
using UnsignedOf =
    std::conditional_t<sizeof(T) == 1, u8,
                       std::conditional_t<sizeof(T) == 2, u16, std::conditional_t<sizeof(T) == 4, u32, u64>>>;

// The bits of a traced scalar or line, extended with zeros.
template <class V, class T = typename Lane<V>::Type>
auto to_bits(const Val<V>& value) {
  if constexpr (kIsFloat<T>) {
    return cast<u64>(bitcast<UnsignedOf<T>>(value));
  } else {
    return cast<u64>(cast<UnsignedOf<T>>(value));
  }
}

template <class T, class Word>
auto from_bits(const Val<Word>& bits) {
  if constexpr (kIsFloat<T>) {
    return bitcast<T>(cast<UnsignedOf<T>>(bits));
  } else {
    return cast<T>(bits);
  }
}

// `cast` for a traced value and `static_cast` for a host number, so that one formula serves as code and as reference.
template <class T, class From>
auto as(const From& value) {
  if constexpr (std::is_arithmetic_v<From>) {
    return static_cast<T>(value);
  } else {
    return cast<T>(value);
  }
}

// Bits that look random, and are the same on every host.
u64 scramble(u64 seed);

}  // namespace kiln::conformance
