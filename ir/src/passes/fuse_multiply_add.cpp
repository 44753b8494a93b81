#include <kiln/ir/passes/fuse_multiply_add.hpp>
#include <kiln/ir/rewriter.hpp>

namespace kiln::ir {

Function fuse_multiply_add(const Function& function) {
  if (function.math == Math::strict) return function;
  return replace_nodes(function, [](Builder& out, const Node& node) {
    if ((node.op != Op::add && node.op != Op::sub) || !node.type.is_float() || node.type.is_small_float())
      return Id::none;
    const Node& left = out.function()[node.operands[0]];
    const Node& right = out.function()[node.operands[1]];
    const auto signed_for = [&](Id value) { return node.op == Op::sub ? out.emit(Op::neg, {value}) : value; };
    if (left.op == Op::mul)
      return out.emit(Op::fma, {left.operands[0], left.operands[1], signed_for(node.operands[1])});
    if (right.op == Op::mul)
      return out.emit(Op::fma, {signed_for(right.operands[0]), right.operands[1], node.operands[0]});
    return Id::none;
  });
}

}  // namespace kiln::ir
