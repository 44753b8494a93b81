#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>

namespace kiln::ir::math {

// Lowest power first.
using Polynomial = std::initializer_list<double>;

// The numbers that differ between f32 and f64. Each is exact in its format. An array is a sum, largest part first.
struct MathConstants {
  std::array<double, 2> ln2{};  // The first part times any exponent is exact.
  std::array<double, 3> pi{};   // No part is negative, so that reducing -0 keeps its sign.
  std::array<double, 2> twelfth{};
  std::array<double, 2> log10e{};
  double erf_limit = 0;   // Past this, erf rounds to 1.
  double erfc_limit = 0;  // Past this, erfc rounds to 0.

  Polynomial exp;     // e^r = 1 + r + r^2 p(r), for |r| <= ln(2) / 2.
  Polynomial exp2m1;  // 2^r - 1 = r p(r), for |r| <= 1/2.
  Polynomial erf;     // 1 - erf(a) = 2^(a p(a)), for 0 <= a <= erf_limit.
  Polynomial log;     // log(1 + f) = f + f^2 p(f), for 1 + f within a factor of sqrt(2) of 1. Only f32 has it.
  Polynomial atanh;   // log(1 + f) = s + s^3 / 12 + s^5 p(s^2), where s = 2f / (2 + f), for the same f.
  Polynomial sin;     // sin(r) = r + r^3 p(r^2), for |r| <= pi / 4.
  Polynomial cos;     // cos(r) = 1 + r^2 p(r^2), for the same r.
  Polynomial tan;     // tan(r) = r + r^3 p(r^2), for the same r.
  Polynomial atan;    // Likewise, for |r| <= 1.
  Polynomial asin;    // Likewise, for |r| <= 1/2.
  Polynomial log2;    // log2(1 + f) = f p(f), for the same f as `log`.
  Polynomial erfc;    // (1 + 2a) e^(a^2) erfc(a) = 1 + s p(s - 1), where s = 2a / (a + 3), for 0 <= a <= erfc_limit.
};

extern const MathConstants kF32Constants;
extern const MathConstants kF64Constants;

// 1 / (2 pi) in fixed point, highest word first. The first word is its integer part.
extern const std::array<std::uint64_t, 20> kTurnsPerRadian;

}  // namespace kiln::ir::math
