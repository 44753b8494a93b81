#include "codegen/workarounds/rounding.hpp"

#include "codegen/expansions/math/support.hpp"
#include "ir/rewriter.hpp"

namespace kiln::ir {

Function expand_f64_rounding(const Function& function) {
  return replace_nodes(function, [](Builder& out, const Node& node) {
    const Op op = node.op;
    const bool rounds = op == Op::round || op == Op::trunc || op == Op::floor || op == Op::ceil;
    if (!rounds || node.type.scalar != Scalar::f64) return Id::none;
    constexpr double kNoFraction = 0x1p52;
    const Expr x(out, node.operands[0]);
    const Expr size = abs(x);
    const Expr nearest = (size + kNoFraction) - kNoFraction;
    Expr whole = nearest;
    if (op != Op::round) {
      const Expr lower = nearest - 1;
      whole = select(nearest > size, lower, nearest);
    }
    if (op == Op::floor || op == Op::ceil) {
      const Expr is_outward = op == Op::floor ? x < 0 : x > 0;
      const Expr higher = whole + 1;
      whole = select(is_outward & (whole < size), higher, whole);
    }
    const Expr with_sign = math::copy_sign(whole, x);
    return select(size < kNoFraction, with_sign, x).id();
  });
}

}  // namespace kiln::ir
