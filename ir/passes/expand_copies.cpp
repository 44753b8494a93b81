#include "ir/passes/expand_copies.hpp"

#include "ir/rewriter.hpp"

namespace kiln::ir {

Function expand_copies(const Function& function) {
  if (!contains(function, Op::copy)) return function;
  return replace_nodes(function, [](Builder& out, const Node& node) {
    if (node.op != Op::copy) return Id::none;
    return out.access(Op::store, node.resource(0),
                      {node.operands[0], out.access(Op::load, node.resource(1), {node.operands[1]})});
  });
}

}  // namespace kiln::ir
