#include "codegen/workarounds/guards.hpp"

#include "ir/expr.hpp"
#include "ir/rewriter.hpp"

namespace kiln::ir {

Function clamp_guarded_loads(const Function& function) {
  return replace_nodes(function, [&](Builder& out, const Node& node) {
    if (info(node.op).form != Form::load || node.guard() == Id::none) return Id::none;
    const Resource& array = function[node.resource()];
    if (array.space != Space::buffer && array.length == 0) return Id::none;
    const Expr guard(out, node.guard());
    const Expr index = select(guard, Expr(out, node.operands[0]), 0);
    Ids operands{index.id()};
    if (array.space == Space::buffer)
      operands.push_back((Expr(out, out.query(Op::length, node.resource(), index.type())) != 0).id());
    const Expr loaded(out, out.access(node.op, node.resource(), std::move(operands)));
    // A `select` would be printed as `?:` with the load in one arm, which is a branch again.
    const Scalar word = node.type.is_bool() ? Scalar::boolean : node.type.as_unsigned().scalar;
    Expr mask = node.type.is_bool() ? guard : -cast(guard, word);
    if (node.type.is_line()) mask = {out, out.emit(Op::splat, mask.type().with_lanes(node.type.lanes), {mask.id()})};
    return bitcast(bitcast(loaded, word) & mask, node.type.scalar).id();
  });
}

}  // namespace kiln::ir
