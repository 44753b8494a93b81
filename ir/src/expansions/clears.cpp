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
    Builder& b = out();
    const Resource& array = source()[node.resource()];
    const Id loop = b.add_loop({b.constant(kU32, 0)});
    b.enter(target()[loop].regions[0]);
    const Id index = target().arguments(target()[loop])[0];
    b.jump_if(b.emit(Op::le, {b.constant(kU32, array.length), index}), Op::break_);
    b.access(Op::store, node.resource(), {index, b.constant(array.type, 0)});
    b.emit(Op::continue_, {b.emit(Op::add, {index, b.constant(kU32, 1)})});
    b.leave();
  }
};

}  // namespace

Function expand_clears(const Function& function) {
  return std::ranges::count(function.nodes, Op::clear, &Node::op) > 0 ? Clears(function).run() : function;
}

}  // namespace kiln::ir
