#include "codegen/expansions/math/formulas.hpp"

namespace kiln::ir::math {
namespace {

double power(int exponent) { return std::ldexp(1.0, exponent); }

// Chooses between a factor for huge numbers, one for tiny ones, and 1.
struct Extremes {
  Expr is_huge;
  Expr is_tiny;

  [[nodiscard]] Expr factor(Expr model, int if_huge, int if_tiny) const {
    return select(is_huge, power(if_huge), select(is_tiny, power(if_tiny), like(model, 1)));
  }
};

// The number from 1 up to 2 that has the digits of a positive x.
Expr mantissa_of(Expr x) {
  const Format format = format_of(x);
  const Expr lifted = x * power(format.fraction_bits);
  const Expr fraction = bits_of(select(x < power(1 - format.bias), lifted, x)) & format.fraction_mask();
  return bitcast(fraction | bits_of(like(x, 1)), format.real);
}

// Takes from `rest` a multiple of the divisor, which shortens it by most of the format's digits. Each step is exact.
Expr reduce(Expr rest, Expr divisor, Expr mantissa) {
  const Format format = format_of(rest);
  const Expr binade = bitcast(bits_of(rest) & ~format.fraction_mask(), format.real);
  const Expr unit = max((mantissa * power(4 - format.fraction_bits)) * binade, divisor);
  const Expr quotient = apply(Op::round, rest / unit);
  // An emulated `fma` would overflow at the top of the range.
  const Expr is_large = rest > 4;
  const Expr down = select(is_large, 0.25, like(rest, 1));
  const Expr lowered = rest * down;
  const Expr shortened = fma(-quotient * down, unit, lowered);
  const Expr left = shortened * select(is_large, 4, like(rest, 1));
  const Expr raised = left + unit;
  return select(left < 0, raised, left);
}

}  // namespace

// A third of the bits is within 4% of the root. Newton's last step takes an exact residual, so cubes come out exactly.
Expr cbrt(Expr x) {
  const Format format = format_of(x);
  const int shift = format.fraction_bits;
  const Expr size = abs(x);
  const Extremes extremes{size > power(format.bias - shift), size < power((2 * shift) - format.bias)};
  const Expr a = size * extremes.factor(x, -3 * shift, 3 * shift);
  const Expr top = cast(bits_of(a) >> (format.width - 32), Scalar::u32);
  const auto offset =
      static_cast<std::uint32_t>(std::ldexp((format.bias * 2 / 3.0) - 0.033, shift + 32 - format.width));
  Expr root = bitcast(cast((top / 3) + offset, format.word) << (format.width - 32), format.real);
  for (int digits = 10; digits < shift; digits *= 2) root = fma((a / (root * root)) - root, 1.0 / 3, root);
  const Wide square = exact_product(root, root);
  const Expr negated = -root;
  const Expr residual = fma(negated, square.low, fma(negated, square.high, a));
  root = root + (residual / (square.high * 3));
  const Expr value = copy_sign(root * extremes.factor(x, shift, -shift), x);
  const Expr is_positive = size > 0;
  return select(is_positive & (size < kInfinity), value, x);
}

Expr copysign(Expr x, Expr from) { return copy_sign(x, from); }

Expr hypot(Expr x, Expr y) {
  const int safe = (format_of(x).bias / 2) - 3;  // Squares up to this exponent can be added.
  const int down = safe + 10;
  const int up = (2 * safe) - 20;
  const Expr size = abs(x);
  const Expr larger = max(size, abs(y));
  const Extremes extremes{larger > power(safe), larger < power(20 - safe)};
  const Expr scale = extremes.factor(x, -down, up);
  const Expr a = x * scale;
  const Expr b = y * scale;
  const Expr root = apply(Op::sqrt, fma(a, a, b * b));
  const Expr value = root * extremes.factor(x, down, -up);
  return select(larger == kInfinity, kInfinity, value);
}

Expr fmod(Expr x, Expr y) {
  Builder& builder = x.builder();
  const Expr size = abs(x);
  const Expr is_finite = size < kInfinity;
  const Expr is_defined = is_finite & (abs(y) > 0);
  const Expr divisor = select(is_defined, abs(y), 1);
  const Expr mantissa = mantissa_of(divisor);

  const Id loop = builder.add_loop({select(is_defined, size, 0).id()});
  builder.enter(builder.function()[loop].regions[0]);
  const Expr rest(builder, builder.function().arguments(builder.function()[loop])[0]);
  const Expr goes_on = rest >= divisor;
  builder.jump_if((!any_lane(goes_on)).id(), Op::break_, {rest.id()});
  builder.emit(Op::continue_, {select(goes_on, reduce(rest, divisor, mantissa), rest).id()});
  builder.leave();

  const Expr remainder(builder, builder.add_result(loop, x.type()));
  return select(is_defined, copy_sign(remainder, x), std::numeric_limits<double>::quiet_NaN());
}

}  // namespace kiln::ir::math
