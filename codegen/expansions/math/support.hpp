#pragma once

#include <cmath>
#include <iterator>
#include <limits>

#include "codegen/expansions/math/constants.hpp"
#include "ir/expr.hpp"

// What the formulas of the math functions share. Each formula serves both f32 and f64.
namespace kiln::ir::math {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

struct Format {
  Scalar real;
  Scalar word;  // The unsigned integer of that width.
  Scalar signed_word;
  int width;
  int fraction_bits;
  int bias;
  const MathConstants* constants;

  [[nodiscard]] Bits sign_bit() const { return Bits{1} << (width - 1); }
  [[nodiscard]] Bits fraction_mask() const { return (Bits{1} << fraction_bits) - 1; }
  [[nodiscard]] Bits bits_of_power(int exponent) const { return static_cast<Bits>(bias + exponent) << fraction_bits; }
};

inline Format format_of(Expr x) {
  if (x.type().scalar == Scalar::f32) return {Scalar::f32, Scalar::u32, Scalar::i32, 32, 23, 127, &kF32Constants};
  return {Scalar::f64, Scalar::u64, Scalar::i64, 64, 52, 1023, &kF64Constants};
}

inline const MathConstants& constants_of(Expr x) { return *format_of(x).constants; }

inline Expr bits_of(Expr x) { return bitcast(x, format_of(x).word); }
inline Expr sign_of(Expr x) { return bits_of(x) & format_of(x).sign_bit(); }
inline Expr has_sign(Expr x) { return bitcast(x, format_of(x).signed_word) < 0; }

inline Expr copy_sign(Expr x, Expr from) {
  const Format format = format_of(x);
  return bitcast((bits_of(x) & ~format.sign_bit()) | sign_of(from), format.real);
}

// Unlike `min` and `max`, these keep a NaN. Each comparison and its select make one instruction.
inline Expr at_most(Expr x, double limit) {
  const Expr bound = like(x, limit);
  return select(bound < x, bound, x);
}

inline Expr clamp(Expr x, double low, double high) {
  const Expr capped = at_most(x, high);
  const Expr bound = like(x, low);
  return select(capped < bound, bound, capped);
}

template <class Coefficients>
Expr horner(Expr x, const Coefficients& coefficients) {
  auto coefficient = std::rbegin(coefficients);
  Expr sum = like(x, *coefficient);
  while (++coefficient != std::rend(coefficients)) sum = fma(sum, x, *coefficient);
  return sum;
}

// An integer n, both as a float and in the low bits of a word.
struct Rounded {
  Expr value;
  Expr low_bits;
};

// Rounds a * b by adding a number so large that the sum has no fraction. `offset` is added to the low bits alone.
inline Rounded round_product(Expr a, Operand b, int offset = 0) {
  const double shifter = std::ldexp(1.5, format_of(a).fraction_bits) + offset;
  const Expr shifted = fma(a, b, shifter);
  return {shifted - shifter, bits_of(shifted)};
}

// Converts a word to a float, exactly, as a signed number whose lowest `dropped` bits count as zero. AVX2 cannot
// convert a vector of 64-bit integers, so this puts the remaining bits into the fraction of a large float and subtracts
// that float. Flipping their sign bit first makes them an unsigned number.
inline Expr upper_bits_as_float(Expr word, int dropped, const Format& format) {
  const int exponent = format.fraction_bits + dropped;
  const Expr shifted = (word >> dropped) ^ (format.bits_of_power(exponent) | (format.sign_bit() >> dropped));
  return bitcast(shifted, format.real) - (std::ldexp(1.0, exponent) + std::ldexp(1.0, format.width - 1));
}

// A sum with about twice the format's precision.
struct Wide {
  Expr high;
  Expr low;
};

inline Wide exact_product(Expr a, Expr b) {
  const Expr high = a * b;
  return {high, fma(a, b, -high)};
}

// `a` is zero, or its exponent is at least that of `b`.
inline Wide exact_sum(Expr a, Expr b) {
  const Expr high = a + b;
  return {high, (a - high) + b};
}

// The same for any two numbers.
inline Wide two_sum(Expr a, Expr b) {
  const Expr sum = a + b;
  const Expr from_b = sum - a;
  const Expr lost_of_b = b - from_b;
  return {sum, (a - (sum - from_b)) + lost_of_b};
}

// An inexact sum goes to the neighbour with an odd last bit, which a second rounding cannot take for a tie.
inline Expr rounded_to_odd(Wide sum) {
  const Format format = format_of(sum.high);
  const Expr bits = bitcast(sum.high, format.signed_word);
  const Expr went_outward = (bits ^ bitcast(sum.low, format.signed_word)) >> (format.width - 1);  // -1 or 0.
  const Expr odd = bitcast((bits + went_outward) | 1, format.real);
  return select(abs(sum.low) > 0, odd, sum.high);
}

}  // namespace kiln::ir::math
