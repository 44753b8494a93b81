#include "codegen/workarounds/fma.hpp"

#include "codegen/expansions/math/support.hpp"
#include "ir/rewriter.hpp"

namespace kiln::ir {
namespace {

using math::two_sum;
using math::Wide;

Wide halves(Expr a) {
  const Expr scaled = a * (a.type() == kF32 ? 0x1p12 + 1 : 0x1p27 + 1);
  const Expr high = scaled - (scaled - a);
  return {high, a - high};
}

Wide two_product(Expr a, Expr b) {
  const Expr product = a * b;
  const Wide x = halves(a);
  const Wide y = halves(b);
  Expr lost = (x.high * y.high) - product;
  lost = lost + (x.high * y.low);
  lost = lost + (x.low * y.high);
  return {product, lost + (x.low * y.low)};
}

Expr through_f64(Expr a, Expr b, Expr c) {
  const Expr wide_a = cast(a, Scalar::f64);
  const Expr product = wide_a * cast(b, Scalar::f64);
  return cast(rounded_to_odd(two_sum(product, cast(c, Scalar::f64))), Scalar::f32);
}

// Boldo and Melquiond's emulation. The plain sum is right where the tail is zero, and the best there is where it is
// NaN.
Expr through_pairs(Expr a, Expr b, Expr c) {
  const Wide product = two_product(a, b);
  const Wide sum = two_sum(c, product.high);
  const Expr tail = rounded_to_odd(two_sum(sum.low, product.low));
  const Expr corrected = sum.high + tail;
  const Expr size = abs(tail);
  const double largest = a.type() == kF32 ? 0x1.fffffep127 : 0x1.fffffffffffffp1023;
  const Expr is_finite = size <= largest;
  const Expr product_is_finite = abs(product.high) <= largest;
  const Expr factors_are_finite = max(abs(a), abs(b)) <= largest;
  const Expr is_nan = apply(Op::is_nan, product.high);
  // A product that only overflows by its rounding cannot cancel an infinity.
  const Expr keeps_addend = (apply(Op::is_inf, c) & factors_are_finite) & !(product_is_finite | is_nan);
  const Expr plain = select(keeps_addend, c, sum.high);
  return select(is_finite & (size > 0), corrected, plain);
}

}  // namespace

Function expand_fma(const Function& function, bool has_f64) {
  return replace_nodes(function, [has_f64](Builder& out, const Node& node) {
    if (node.op != Op::fma) return Id::none;
    const auto operand = [&](std::size_t index) { return Expr(out, node.operands[index]); };
    const auto emulation = node.type.scalar == Scalar::f32 && has_f64 ? through_f64 : through_pairs;
    return emulation(operand(0), operand(1), operand(2)).id();
  });
}

}  // namespace kiln::ir
