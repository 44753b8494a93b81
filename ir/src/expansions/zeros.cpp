#include <kiln/ir/expansions/zeros.hpp>
#include <kiln/ir/rewriter.hpp>

#include "expansions/expr.hpp"

namespace kiln::ir {

Function hide_zeros(const Function& function) {
  return replace_nodes(function, [](Builder& out, const Node& node) {
    const Op op = node.op;
    const bool is_arithmetic = op == Op::add || op == Op::sub || op == Op::mul || op == Op::div || op == Op::fma;
    if (!is_arithmetic || !node.type.is_float()) return Id::none;
    Ids operands = node.operands;
    for (Id& operand : operands) {
      const std::optional<Bits> bits = out.function().constant(operand);
      if (!bits || (*bits & (node.type.all_ones() >> 1)) != 0) continue;
      // A grid has cubes. A select on that would not do: drivers fold through a choice of constants.
      const Expr zero = apply(Op::leading_zeros, Expr(out, out.position(Op::cube_count, Axis::x))) >> 5;
      operand = cast(bitcast(*bits == 0 ? zero : zero | 0x80000000U, Scalar::f32), node.type.scalar).id();
    }
    return operands == node.operands ? Id::none : out.emit(op, std::move(operands));
  });
}

}  // namespace kiln::ir
