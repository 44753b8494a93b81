#include <kiln/ir/expansions/clears.hpp>
#include <kiln/ir/rewriter.hpp>

#include <algorithm>

namespace kiln::ir {
namespace {

class Clears : public Rewriter {
 public:
  using Rewriter::Rewriter;

 private:
  void visit(Id id, const Node& node) override {
    if (node.op != Op::clear) {
      copy(id, node);
      return;
    }
    const Resource& array = source()[node.resource()];
    out().repeat(array.length,
                 [&](Id index) { out().access(Op::store, node.resource(), {index, out().constant(array.type, 0)}); });
  }
};

}  // namespace

Function expand_clears(const Function& function) {
  return std::ranges::count(function.nodes, Op::clear, &Node::op) > 0 ? Clears(function).run() : function;
}

}  // namespace kiln::ir
