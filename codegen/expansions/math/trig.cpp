#include <bit>
#include <numbers>
#include <vector>

#include "codegen/expansions/math/formulas.hpp"

namespace kiln::ir::math {
namespace {

using std::numbers::pi;

// Up to here, three parts of pi reduce every angle to full precision.
constexpr double kLargeAngle = 0x1p17;

// The multiples of an angle that a reduction subtracts.
enum class Grid : std::uint8_t {
  half_turns,          // n * pi.
  shifted_half_turns,  // (n - 1/2) * pi.
  quarter_turns,       // n * pi / 2.
};

// An angle as point n of a grid, plus at most half a step.
struct Reduced {
  Expr n;  // A word, of which only the lowest bit counts.
  Expr rest;
};

Reduced reduce_small(Expr x, Grid grid) {
  const double step = grid == Grid::quarter_turns ? 0.5 : 1;
  const bool shifted = grid == Grid::shifted_half_turns;
  const Rounded n = round_product(shifted ? x + pi / 2 : x, 1 / (step * pi));
  const Expr steps = shifted ? n.value - 0.5 : n.value;
  Expr rest = x;
  for (const double part : constants_of(x).pi) rest = fma(steps, -step * part, rest);
  return {n.low_bits, rest};
}

// Three words of `kTurnsPerRadian`, starting `position` bits from its top. Selects take the place of a table: each bit
// of the position shifts the words or leaves them.
std::vector<Expr> turn_bits(Expr position, unsigned last_position) {
  constexpr unsigned kWindow = 4;  // One more than the result, for the shift within a word.
  const unsigned width = position.type().width();
  const unsigned last_word = last_position / width;

  std::vector<Expr> words;
  for (unsigned bit = 0; words.size() < last_word + kWindow; bit += width)
    words.push_back(like(position, kTurnsPerRadian.at(bit / 64) >> (64 - width - bit % 64)));
  for (unsigned jump = std::bit_floor(last_word); jump > 0; jump /= 2) {
    const Expr taken = (position & (jump * width)) != 0;
    for (unsigned index = 0; index < jump + kWindow - 1 && index + jump < words.size(); ++index)
      words[index] = select(taken, words[index + jump], words[index]);
  }

  // Shift counts are taken modulo the width. The right shift is in two steps, since it may be by the whole width.
  std::vector<Expr> window;
  for (unsigned index = 0; index + 1 < kWindow; ++index)
    window.push_back((words[index] << position) | (words[index + 1] >> 1 >> ~position));
  return window;
}

// Payne and Hanek's reduction: multiplies the mantissa by just those bits of 1 / (2 pi) that give a fraction of a turn.
Reduced reduce_large(Expr x, Grid grid) {
  const Format format = format_of(x);
  const Expr bits = bits_of(abs(x));
  const Expr mantissa = (bits & format.fraction_mask()) | (format.fraction_mask() + 1);
  const int to_position = 64 - format.bias - format.fraction_bits;
  const std::vector<Expr> window =
      turn_bits((bits >> format.fraction_bits) + to_position, 2 * format.bias + to_position);

  // The fraction of a turn, in two words. Inverting them negates it, to within the last bit.
  const Expr carried = apply(Op::mul_hi, mantissa, window[2]);
  const Expr sum = mantissa * window[1] + carried;
  const Expr top = mantissa * window[0] + apply(Op::mul_hi, mantissa, window[1]) + cast(sum < carried, format.word);
  const Expr low = select(x < 0, ~sum, sum);
  const Bits phase = grid == Grid::shifted_half_turns ? format.sign_bit() / 2 : 0;
  // The low word is read as signed below, so that a small negative rest does not cancel.
  const Expr high = select(x < 0, ~top, top) + (low >> (format.width - 1)) + phase;

  const int step_shift = format.width - (grid == Grid::quarter_turns ? 2 : 1);
  const Expr n = (high + (Bits{1} << (step_shift - 1))) >> step_shift;
  const Expr rest = bitcast(high - (n << step_shift), format.signed_word);
  const Expr leading = cast(rest, format.real);
  const Expr trailing = fma(cast(bitcast(low, format.signed_word), format.real), std::ldexp(1.0, -format.width),
                            cast(rest - cast_in_range(leading, format.signed_word), format.real));

  const double unit_high = std::ldexp(format.constants->pi[0], 1 - format.width);
  const double unit_low = std::ldexp(format.constants->pi[1], 1 - format.width);
  const Expr radians = fma(leading, unit_high, fma(leading, unit_low, trailing * unit_high));
  return {n, fma(x, 0, radians)};  // NaN for an infinity.
}

Expr periodic(Expr x, Grid grid, Expr (*finish)(Reduced)) {
  const Expr usual = finish(reduce_small(x, grid));
  const Expr large = abs(x) > kLargeAngle;
  return if_else(
      any_lane(large), [&] { return select(large, finish(reduce_large(x, grid)), usual); }, [&] { return usual; });
}

// r + r^3 p(r^2).
Expr odd_series(Expr r, Polynomial p) {
  const Expr square = r * r;
  return fma(r * square, horner(square, p), r);
}

Expr sine(Reduced angle) {
  const Format format = format_of(angle.rest);
  const Expr r = bitcast(bits_of(angle.rest) ^ (angle.n << (format.width - 1)), format.real);
  const Expr square = r * r;
  const Expr value = r * fma(square, horner(square, format.constants->sin), 1);  // `odd_series` would turn -0 into 0.
  return clamp(value, -1, 1);  // Rounding may overshoot, and callers go on to sqrt(1 - value^2).
}

Expr tangent(Reduced angle) {
  const Expr value = odd_series(angle.rest, constants_of(angle.rest).tan);
  return select((angle.n & 1) == 0, value, -1 / value);
}

// Up to 1/2, the arcsine of |x|. Beyond that, half of its arccosine.
struct Arc {
  Expr is_steep;
  Expr angle;
};

Arc arc_of(Expr x) {
  const Expr a = abs(x);
  const Expr is_steep = a > 0.5;
  const Expr from_one = fma(a, -0.5, 0.5);
  const Expr square = select(is_steep, from_one, a * a);
  const Expr r = select(is_steep, apply(Op::sqrt, from_one), a);
  const Expr cube = r * square;
  return {is_steep, fma(cube, horner(square, constants_of(x).asin), r)};
}

// half_turns * pi - angle.
Expr from_pi(double half_turns, Expr angle) {
  const auto& parts = constants_of(angle).pi;
  return ((half_turns * parts[0]) - angle) + (half_turns * parts[1]);
}

}  // namespace

Expr asin(Expr x) {
  const auto [is_steep, angle] = arc_of(x);
  return copy_sign(select(is_steep, from_pi(0.5, angle + angle), angle), x);
}

Expr acos(Expr x) {
  const auto [is_steep, angle] = arc_of(x);
  const Expr twice = angle + angle;
  const Expr mirrored = from_pi(1, twice);
  const Expr steep = select(x < 0, mirrored, twice);
  return select(is_steep, steep, from_pi(0.5, copy_sign(angle, x)));
}

Expr atan(Expr x) {
  const Expr a = abs(x);
  const Expr is_steep = a > 1;
  const Expr angle = odd_series(select(is_steep, 1 / a, a), constants_of(x).atan);
  return copy_sign(select(is_steep, from_pi(0.5, angle), angle), x);
}

Expr sin(Expr x) { return periodic(x, Grid::half_turns, sine); }
Expr cos(Expr x) { return periodic(x, Grid::shifted_half_turns, sine); }
Expr tan(Expr x) { return periodic(x, Grid::quarter_turns, tangent); }

// Finds the angle in the first octant, and mirrors it.
Expr atan2(Expr y, Expr x) {
  const Expr run = abs(x);
  const Expr rise = abs(y);
  const Expr steep = run < rise;
  const Expr shorter = select(steep, run, rise);
  const Expr longer = select(steep, rise, run);
  const Expr slope =
      select(longer == 0, shorter, select(run == rise, 1, shorter / longer));  // Two zeros or infinities.

  const Expr octant = odd_series(slope, constants_of(x).atan);
  const Expr quadrant = select(steep, pi / 2 - octant, octant);
  return copy_sign(select(has_sign(x), pi - quadrant, quadrant), y);
}

}  // namespace kiln::ir::math
