#include <kiln/ir/expansions/fma.hpp>
#include <kiln/ir/rewriter.hpp>

#include "expansions/expr.hpp"

namespace kiln::ir {
namespace {

// A rounded result and what the rounding lost.
struct Exact {
  Expr high;
  Expr low;
};

Exact two_sum(Expr a, Expr b) {
  const Expr sum = a + b;
  const Expr from_b = sum - a;
  const Expr lost_of_b = b - from_b;
  return {sum, (a - (sum - from_b)) + lost_of_b};
}

Exact halves(Expr a) {
  const Expr scaled = a * (0x1p27 + 1);
  const Expr high = scaled - (scaled - a);
  return {high, a - high};
}

Exact two_product(Expr a, Expr b) {
  const Expr product = a * b;
  const Exact x = halves(a);
  const Exact y = halves(b);
  Expr lost = (x.high * y.high) - product;
  lost = lost + (x.high * y.low);
  lost = lost + (x.low * y.high);
  return {product, lost + (x.low * y.low)};
}

// An inexact sum goes to the neighbour with an odd last bit, which a second rounding cannot take for a tie.
Expr sum_rounded_to_odd(Expr a, Expr b) {
  const Exact sum = two_sum(a, b);
  const Expr bits = bitcast(sum.high, Scalar::i64);
  const Expr went_outward = (bits ^ bitcast(sum.low, Scalar::i64)) >> 63;  // -1 or 0.
  const Expr odd = bitcast((bits + went_outward) | 1, Scalar::f64);
  return select(abs(sum.low) > 0, odd, sum.high);
}

Expr through_f64(Expr a, Expr b, Expr c) {
  const Expr wide_a = cast(a, Scalar::f64);
  const Expr product = wide_a * cast(b, Scalar::f64);
  return cast(sum_rounded_to_odd(product, cast(c, Scalar::f64)), Scalar::f32);
}

// Boldo and Melquiond's emulation. The plain sum is right where the tail is zero, and the best there is where it is
// NaN.
Expr through_pairs(Expr a, Expr b, Expr c) {
  const Exact product = two_product(a, b);
  const Exact sum = two_sum(c, product.high);
  const Expr tail = sum_rounded_to_odd(sum.low, product.low);
  const Expr corrected = sum.high + tail;
  const Expr size = abs(tail);
  const Expr is_finite = size <= 0x1.fffffffffffffp1023;
  const Expr product_is_finite = abs(product.high) <= 0x1.fffffffffffffp1023;
  const Expr factors_are_finite = max(abs(a), abs(b)) <= 0x1.fffffffffffffp1023;
  const Expr is_nan = apply(Op::is_nan, product.high);
  // A product that only overflows by its rounding cannot cancel an infinity.
  const Expr keeps_addend = (apply(Op::is_inf, c) & factors_are_finite) & !(product_is_finite | is_nan);
  const Expr plain = select(keeps_addend, c, sum.high);
  return select(is_finite & (size > 0), corrected, plain);
}

}  // namespace

Function expand_fma(const Function& function) {
  return replace_nodes(function, [](Builder& out, const Node& node) {
    if (node.op != Op::fma) return Id::none;
    const auto operand = [&](std::size_t index) { return Expr(out, node.operands[index]); };
    const auto emulation = node.type.scalar == Scalar::f32 ? through_f64 : through_pairs;
    return emulation(operand(0), operand(1), operand(2)).id();
  });
}

}  // namespace kiln::ir
