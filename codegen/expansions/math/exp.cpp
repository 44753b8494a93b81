#include <numbers>
#include <vector>

#include "codegen/expansions/math/formulas.hpp"

namespace kiln::ir::math {
namespace {

using std::numbers::ln2;
using std::numbers::log2e;

// The power of two whose biased exponent is in the low bits of a word.
Expr power_of_two(Expr biased, const Format& format) { return bitcast(biased << format.fraction_bits, format.real); }

// Beyond this on either side, e^x is zero or infinite, and its square root is still a normal number.
double saturation(const Format& format) { return 1.25 * format.bias; }

// x - n * multiple * ln(2).
Expr subtract_ln2(Expr x, Expr n, double multiple) {
  const auto [high, low] = constants_of(x).ln2;
  return fma(n, -multiple * low, fma(n, -multiple * high, x));
}

// e^r - 1, for a reduced r.
Expr small_expm1(Expr r) { return fma(r * r, horner(r, constants_of(r).exp), r); }

// 2^n may be out of range where its two halves are not. `twice_biased` is n plus twice the bias.
Expr scaled(Expr mantissa, Expr twice_biased) {
  const Format format = format_of(mantissa);
  const Expr half = twice_biased >> 1;
  const Expr partly = mantissa * power_of_two(half, format);
  return partly * power_of_two(twice_biased - half, format);
}

// (e^|x| - less) / 4, which overflows only after sinh and cosh do.
Expr quarter_exp(Expr x, double less) {
  const Format format = format_of(x);
  const Expr a = at_most(abs(x), (format.bias + 2.25) * ln2);
  const Rounded n = round_product(a, log2e, format.bias - 2);
  const Expr rise = small_expm1(subtract_ln2(a, n.value, 1));
  const Expr scale = power_of_two(n.low_bits, format);
  return fma(scale, rise, scale - (less / 4));
}

// e^x with one significant rounding, so that a power that the format holds exactly comes out exactly.
Expr wide_exp(Wide x) {
  const Format format = format_of(x.high);
  const double limit = saturation(format);
  const Expr high = clamp(x.high, -limit, limit);
  const Expr low = select(high == x.high, x.low, 0);

  const Rounded n = round_product(high, log2e, 2 * format.bias);
  const Expr r_high = fma(n.value, -format.constants->ln2[0], high);
  const Expr r_low = fma(n.value, -format.constants->ln2[1], low);
  const Expr r = r_high + r_low;
  const Expr mantissa = 1 + (r_high + fma(r * r, horner(r, format.constants->exp), r_low));
  return scaled(mantissa, n.low_bits);
}

}  // namespace

// Squares e^(x/2). That is never out of range, so the last product alone overflows or rounds to a subnormal.
Expr exp(Expr x) {
  const Format format = format_of(x);
  const Expr bounded = clamp(x, -saturation(format), saturation(format));
  const Rounded n = round_product(bounded, log2e / 2, format.bias);
  const Expr r = subtract_ln2(bounded, n.value, 2);

  std::vector<double> of_half{1, 0.5};
  for (const double coefficient : format.constants->exp)
    of_half.push_back(std::ldexp(coefficient, -static_cast<int>(of_half.size())));
  const Expr root = horner(r, of_half) * power_of_two(n.low_bits, format);
  return root * root;
}

Expr expm1(Expr x) {
  const Format format = format_of(x);
  const Expr bounded = clamp(x, -format.fraction_bits, (format.bias + 1.25) * ln2);
  const Rounded n = round_product(bounded, log2e, format.bias - 1);
  const Expr rise = small_expm1(subtract_ln2(bounded, n.value, 1));

  // Works on half of the result, since 2^n overflows a little before the result does.
  const Expr scale = power_of_two(n.low_bits, format);
  const Expr half = fma(scale, rise, scale - 0.5);
  return select(abs(x) < std::ldexp(0.5, -format.fraction_bits), x, half + half);
}

// (e^2a - 1) / (e^2a + 1). One part of ln(2) is enough: the result flattens faster than the reduction's error grows.
Expr tanh(Expr x) {
  const Format format = format_of(x);
  const Expr twice = at_most(abs(x + x), format.fraction_bits);
  const Rounded n = round_product(twice, log2e, format.bias);
  const Expr scale = power_of_two(n.low_bits, format);
  const Expr rise = fma(scale, small_expm1(fma(n.value, -ln2, twice)), scale - 1);
  return copy_sign(rise / (rise + 2), x);
}

// (E + E / (E + 1)) / 2, where E = e^|x| - 1.
Expr sinh(Expr x) {
  const Expr quarter = quarter_exp(x, 1);
  const Expr fraction = quarter / (quarter + 0.25);
  const Expr value = copy_sign(fma(fraction, 0.5, quarter + quarter), x);
  return select(abs(x) < std::ldexp(0.5, -format_of(x).fraction_bits), x, value);
}

Expr cosh(Expr x) {
  const Expr quarter = quarter_exp(x, 0);
  return fma(quarter, 2, 0.125 / quarter);
}

Expr exp2(Expr x) {
  const Format format = format_of(x);
  const Expr bounded = clamp(x, -saturation(format), saturation(format));
  const Rounded n = round_product(bounded, 1, 2 * format.bias);
  const Expr r = bounded - n.value;
  return scaled(fma(r, horner(r, format.constants->exp2m1), 1), n.low_bits);
}

// Shepherd and Laframboise's form, in which one polynomial serves all magnitudes.
Expr erfc(Expr x) {
  const Expr a = at_most(abs(x), constants_of(x).erfc_limit);
  const Expr twice = a + a;
  const Expr s = twice / (a + 3);
  const Expr rise = s * horner(s - 1, constants_of(x).erfc);
  const Expr reciprocal = 1 / (twice + 1);
  const Expr rough = fma(rise, reciprocal, reciprocal);
  const Expr remainder = fma(rough, -twice, 1);
  const Expr factor = fma(remainder + (rise - rough), reciprocal, rough);
  const Expr value = wide_exp(exact_product(a, -a)) * factor;
  return select(x < 0, 2 - value, value);
}

// 1 - 2^(a p(a)). One formula serves the whole range, since 2^r - 1 keeps its relative precision near zero.
Expr erf(Expr x) {
  const Format format = format_of(x);
  const Expr a = at_most(abs(x), format.constants->erf_limit);
  const Expr slope = horner(a, format.constants->erf);
  const Rounded n = round_product(a, slope, format.bias);
  const Expr r = fma(a, slope, -n.value);
  const Expr scale = power_of_two(n.low_bits, format);
  return copy_sign(fma(scale * r, horner(r, format.constants->exp2m1), scale - 1), x);
}

Expr pow(Expr x, Expr y) {
  // An infinite exponent acts as a huge even one, which also gives pow(-1, inf) = 1.
  const double huge = std::ldexp(1.0, format_of(x).bias);
  const Expr exponent = clamp(y, -huge, huge);
  const Wide logarithm = wide_log(abs(x));
  const Wide product = exact_product(exponent, logarithm.high);
  const Expr magnitude = wide_exp({product.high, fma(exponent, logarithm.low, product.low)});

  const Expr half = y * 0.5;
  const Expr whole = apply(Op::trunc, y) == y;
  const Expr odd = whole & (apply(Op::trunc, half) != half);
  const Expr undefined = (!whole) & (x < 0) & (x != -kInfinity);
  const Expr power = select(odd, copy_sign(magnitude, x), magnitude);
  return select((x == 1) | (y == 0), 1, select(undefined, std::numeric_limits<double>::quiet_NaN(), power));
}

}  // namespace kiln::ir::math
