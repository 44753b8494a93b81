#include <numbers>

#include "codegen/expansions/math/formulas.hpp"

namespace kiln::ir::math {
namespace {

// For a positive normal x = 2^e * m, with m within a factor of sqrt(2) of 1: e, shifted to the exponent's place.
Expr exponent_field(Expr x) {
  return (bits_of(x) - bits_of(like(x, std::numbers::sqrt2 / 2))) & ~format_of(x).fraction_mask();
}

Expr field_as_float(Expr field, const Format& format) {
  if (format.real == Scalar::f64) return upper_bits_as_float(field, format.fraction_bits, format);
  return cast(bitcast(field, format.signed_word), format.real);
}

// The number 2^e * (1 + f).
struct Decomposed {
  Expr field;  // e * 2^fraction_bits, as a float. The constant that multiplies it does the shift for free.
  Expr f;
};

Decomposed decompose(Expr x) {
  const Format format = format_of(x);
  const double lift = std::ldexp(1.0, format.fraction_bits);
  const Expr subnormal = x < std::ldexp(2.0, -format.bias);
  const Expr normal = select(subnormal, x * lift, x);
  const Expr field = exponent_field(normal);
  const Expr lifted = field_as_float(field, format);
  return {select(subnormal, lifted - format.fraction_bits * lift, lifted),
          bitcast(bits_of(normal) - field, format.real) - 1};
}

// For f64 a polynomial in f would need 20 terms, so a division and the series of atanh cost less. Since
// s = f - s f / 2, the series can start with the exact f, and the error of s affects only the smaller terms.
Expr log_by_division(Decomposed x) {
  const Format format = format_of(x.f);
  const MathConstants& constants = *format.constants;
  const Expr minus_half = x.f * -0.5;
  const Expr s = x.f / (1 - minus_half);
  const Expr square = s * s;
  const Expr factor = fma(square, horner(square, constants.atanh), constants.twelfth[0]);
  const Expr of_low_part = x.field * std::ldexp(constants.ln2[1], -format.fraction_bits);
  const Expr near_one = x.f + fma(s, fma(square, factor, minus_half), of_low_part);
  return fma(x.field, std::ldexp(constants.ln2[0], -format.fraction_bits), near_one);
}

Expr log_of(Decomposed x) {
  const Format format = format_of(x.f);
  if (format.real == Scalar::f64) return log_by_division(x);
  const Expr near_one = fma(x.f * x.f, horner(x.f, format.constants->log), x.f);
  return fma(x.field, std::ldexp(std::numbers::ln2, -format.fraction_bits), near_one);
}

// `logarithm` where x is positive and finite, and what C prescribes elsewhere.
Expr with_special_cases(Expr x, Expr logarithm) {
  const Expr infinity = like(x, kInfinity);
  const Expr infinite_or_nan = fma(x, infinity, infinity);  // NaN for a negative x.
  return select(x == 0, -kInfinity, select(bits_of(x) < bits_of(infinity), logarithm, infinite_or_nan));
}

// log(1 + x) + `more`. `log1p` is too rough to take an argument that has errors of its own.
Expr precise_log1p(Expr x, Expr more) {
  const Wide sum = two_sum(like(x, 1), x);
  const Wide logarithm = wide_log(sum.high);
  const Expr low = logarithm.low + (sum.low / sum.high);
  return select(abs(logarithm.high) < kInfinity, logarithm.high + (low + more), logarithm.high);
}

// log(1 + usual). Where a's square could overflow, that is log(2a) to within the last bit.
Expr inverse_hyperbolic(Expr a, Expr usual) {
  const Expr is_large = a > std::ldexp(1.0, format_of(a).fraction_bits + 2);
  const Expr argument = select(is_large, a, usual);
  return precise_log1p(argument, select(is_large, std::numbers::ln2, like(a, 0)));
}

}  // namespace

Expr log2(Expr x) {
  const auto [field, f] = decompose(x);
  const Expr exponent = field * std::ldexp(1.0, -format_of(x).fraction_bits);
  return with_special_cases(x, fma(f, horner(f, constants_of(x).log2), exponent));
}

// Rounds once, so that the powers of ten come out exactly.
Expr log10(Expr x) {
  const auto [high, low] = constants_of(x).log10e;
  const Wide logarithm = wide_log(x);
  const Expr rest = fma(logarithm.high, low, logarithm.low * high);
  return with_special_cases(x, fma(logarithm.high, high, rest));
}

Expr asinh(Expr x) {
  const Expr a = abs(x);
  const Expr ratio = a / (1 + apply(Op::sqrt, fma(a, a, 1)));
  return copy_sign(inverse_hyperbolic(a, fma(a, ratio, a)), x);
}

Expr acosh(Expr x) {
  const Expr above = x - 1;
  const Expr value = inverse_hyperbolic(x, above + apply(Op::sqrt, fma(above, above, above + above)));
  return select(x < 1, std::numeric_limits<double>::quiet_NaN(), value);
}

Expr atanh(Expr x) {
  const Expr a = abs(x);
  const Expr twice = a + a;
  const Expr ratio = twice / (1 - a);
  const Expr value = precise_log1p(ratio, like(a, 0)) * 0.5;
  return copy_sign(select(a > 1, std::numeric_limits<double>::quiet_NaN(), value), x);
}

Expr log(Expr x) { return with_special_cases(x, log_of(decompose(x))); }

// The rounded 1 + x only chooses e. Then f = x / 2^e + (1 / 2^e - 1) loses nothing to cancellation.
Expr log1p(Expr x) {
  const Format format = format_of(x);
  const Expr sum = x + 1;
  const Expr field = exponent_field(sum);
  const Expr scale = bitcast(bits_of(like(x, 4)) - field, format.real);  // The 4 keeps it normal for the largest e.
  const Expr f = fma(x, scale, scale - 4) * 0.25;
  return copy_sign(with_special_cases(sum, log_of({field_as_float(field, format), f})), x);
}

Wide wide_log(Expr x) {
  const Format format = format_of(x);
  const MathConstants& constants = *format.constants;
  const auto [field, f] = decompose(x);

  const Expr reciprocal = 1 / fma(f, 0.5, 1);
  const Expr s = f * reciprocal;
  const Expr s_low = fma(s * -0.5, f, f - s) * reciprocal;

  // The series after its first term is s^3 * factor.
  const Wide square = exact_product(s, s);
  const Wide cube = exact_product(square.high, s);
  const Expr higher = horner(square.high, constants.atanh);
  const Expr factor = fma(square.high, higher, constants.twelfth[0]);
  const Expr factor_low = fma(square.high, higher, constants.twelfth[0] - factor) + constants.twelfth[1];
  const Wide tail = exact_product(cube.high, factor);
  const Expr tail_low = fma(cube.high, factor_low, fma(fma(square.low, s, cube.low), factor, tail.low));
  const Expr series_low = fma(s_low, fma(square.high, 0.25, 1), tail_low);  // By the series' derivative.

  const Wide head = exact_sum(field * std::ldexp(constants.ln2[0], -format.fraction_bits), s);
  const Wide sum = exact_sum(head.high, tail.high);
  const Expr low = fma(field, std::ldexp(constants.ln2[1], -format.fraction_bits), head.low + sum.low + series_low);
  return {with_special_cases(x, sum.high), low};
}

}  // namespace kiln::ir::math
