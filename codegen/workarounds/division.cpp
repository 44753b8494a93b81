#include "codegen/workarounds/division.hpp"

#include "ir/expr.hpp"
#include "ir/rewriter.hpp"

namespace kiln::ir {

Function scale_divisors(const Function& function) {
  return replace_nodes(function, [](Builder& out, const Node& node) {
    if (node.op != Op::div || node.type.scalar != Scalar::f32) return Id::none;
    const Expr divisor(out, node.operands[1]);
    const Expr size = abs(divisor);
    const Expr is_tiny = size < 0x1p-126;
    const Expr raised = select(is_tiny, 0x1p24, like(size, 1));
    const Expr scale = select(size > 0x1p126, 0.25, raised);
    const Expr dividend = Expr(out, node.operands[0]) * scale;
    return (dividend / (divisor * scale)).id();
  });
}

}  // namespace kiln::ir
