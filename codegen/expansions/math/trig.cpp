#include <bit>
#include <numbers>
#include <vector>

#include "codegen/expansions/bits.hpp"
#include "codegen/expansions/math/formulas.hpp"

namespace kiln::ir::math {
namespace {

using std::numbers::pi;

// Up to here, three parts of pi reduce every angle to full precision.
constexpr double kLargeAngle = 0x1p17;

// The angle n * pi / 2 + rest, where |rest| is at most about pi / 4.
struct Reduced {
  Expr n;  // A word, of which only the lowest two bits count.
  Expr rest;
};

Reduced reduce_small(Expr x) {
  const Rounded n = round_product(x, 2 / pi);
  Expr rest = x;
  for (const double part : constants_of(x).pi) rest = fma(n.value, -0.5 * part, rest);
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

// No vector unit has `mul_hi` for 64 bits, so there it is written in products of halves.
Expr upper_product(Expr a, Expr b) { return a.type().width() == 64 ? mul_hi_by_halves(a, b) : apply(Op::mul_hi, a, b); }

// Converts a word to a sum of two floats, exactly, as a signed number.
Wide signed_word_as_wide(Expr word, const Format& format) {
  const int half = format.width / 2;
  const Expr lower = (word & ((Bits{1} << half) - 1)) | format.bits_of_power(format.fraction_bits);
  const Expr upper = upper_bits_as_float(word, half, format);
  return exact_sum(upper, bitcast(lower, format.real) - std::ldexp(1.0, format.fraction_bits));
}

// Payne and Hanek's reduction: multiplies the mantissa by just those bits of 1 / (2 pi) that give a fraction of a turn.
Reduced reduce_large(Expr x) {
  const Format format = format_of(x);
  const Expr bits = bits_of(abs(x));
  const Expr mantissa = (bits & format.fraction_mask()) | (format.fraction_mask() + 1);
  const int to_position = 64 - format.bias - format.fraction_bits;
  const std::vector<Expr> window =
      turn_bits((bits >> format.fraction_bits) + to_position, 2 * format.bias + to_position);

  // The fraction of a turn, in two words. Inverting them negates it, to within the last bit.
  const Expr carried = upper_product(mantissa, window[2]);
  const Expr sum = mantissa * window[1] + carried;
  const Expr top = mantissa * window[0] + upper_product(mantissa, window[1]) + cast(sum < carried, format.word);
  const Expr low = select(x < 0, ~sum, sum);
  // The low word is read as signed below, so that a small negative rest does not cancel.
  const Expr high = select(x < 0, ~top, top) + (low >> (format.width - 1));

  const int step_shift = format.width - 2;
  const Expr n = (high + (Bits{1} << (step_shift - 1))) >> step_shift;
  const auto [leading, lost] = signed_word_as_wide(high - (n << step_shift), format);
  const Expr trailing = fma(signed_word_as_wide(low, format).high, std::ldexp(1.0, -format.width), lost);

  const double unit_high = std::ldexp(format.constants->pi[0], 1 - format.width);
  const double unit_low = std::ldexp(format.constants->pi[1], 1 - format.width);
  const Expr radians = fma(leading, unit_high, fma(leading, unit_low, trailing * unit_high));
  return {n, fma(x, 0, radians)};  // NaN for an infinity.
}

// Gives the values that `finish` makes of the reduced angle. The usual case comes before the branch, so that the CPU's
// plan sees its whole latency and interleaves enough planes. Its arm is the first, since the CPU blends only a second
// arm's results into the first's. A plane without a large angle therefore pays for the test alone.
std::vector<Expr> periodic(Expr x, std::vector<Expr> (*finish)(Reduced)) {
  Builder& builder = x.builder();
  const Expr is_usual = abs(x) <= kLargeAngle;
  const std::vector<Expr> usual = finish(reduce_small(x));
  const Id branch = builder.add_if((x.type().is_line() ? !any_lane(!is_usual) : is_usual).id());

  Ids values;
  for (const Expr value : usual) values.push_back(value.id());
  builder.enter(builder.function()[branch].regions[0]);
  builder.emit(Op::yield, values);
  builder.leave();

  builder.enter(builder.function()[branch].regions[1]);
  const std::vector<Expr> large = finish(reduce_large(x));
  for (std::size_t index = 0; index < usual.size(); ++index)
    values[index] = select(is_usual, usual[index], large[index]).id();
  builder.emit(Op::yield, values);
  builder.leave();

  std::vector<Expr> results;
  while (results.size() < usual.size()) results.emplace_back(builder, builder.add_result(branch, x.type()));
  return results;
}

// r + r^3 p(r^2).
Expr odd_series(Expr r, Polynomial p) {
  const Expr square = r * r;
  return fma(r * square, horner(square, p), r);
}

// Each quarter turn replaces (sin, cos) by (cos, -sin).
std::vector<Expr> sine_and_cosine(Reduced angle) {
  const auto [n, r] = angle;
  const Format format = format_of(r);
  const Expr is_odd = bitcast(n << (format.width - 1), format.signed_word) < 0;
  const Expr half_turn = (n << (format.width - 2)) & format.sign_bit();
  const Expr square = r * r;
  const Expr sine = r * fma(square, horner(square, format.constants->sin), 1);  // `odd_series` would turn -0 into 0.
  const Expr cosine = fma(square, horner(square, format.constants->cos), 1);

  const auto turned = [&](Expr value) { return bitcast(bits_of(value) ^ half_turn, format.real); };
  return {turned(select(is_odd, cosine, sine)), turned(select(is_odd, -sine, cosine))};
}

std::vector<Expr> tangent(Reduced angle) {
  const Expr value = odd_series(angle.rest, constants_of(angle.rest).tan);
  return {select((angle.n & 1) == 0, value, -1 / value)};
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

SineAndCosine sin_and_cos(Expr x) {
  const std::vector<Expr> both = periodic(x, sine_and_cosine);
  return {both[0], both[1]};
}

Expr sin(Expr x) { return sin_and_cos(x).sine; }
Expr cos(Expr x) { return sin_and_cos(x).cosine; }
Expr tan(Expr x) { return periodic(x, tangent)[0]; }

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
