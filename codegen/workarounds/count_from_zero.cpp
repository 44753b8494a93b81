#include "codegen/workarounds/count_from_zero.hpp"

#include <unordered_map>

#include "ir/analysis/counted_loop.hpp"
#include "ir/analysis/uniformity.hpp"
#include "ir/rewriter.hpp"

namespace kiln::ir {
namespace {

class Recounter : public Rewriter {
 public:
  explicit Recounter(const Function& function) : Rewriter(function), structure_(function) {
    const Uniformity uniformity(function, structure_);
    walk(function, [&](Id id, const Node& node) {
      if (node.op != Op::loop) return;
      const std::optional<SteppedLoop> loop = find_stepped_loop(function, structure_, id);
      if (loop && uniformity.values[loop->begin] == Level::unit && uniformity.values[loop->step] == Level::cube)
        loops_.emplace(id, *loop);
    });
  }

 private:
  void visit(Id id, const Node& node) override {
    const auto found = loops_.find(node.op == Op::continue_ ? structure_.target(id) : id);
    if (found == loops_.end()) {
      copy(id, node);
      return;
    }
    const std::size_t slot = structure_.slot(found->second.counter);
    Ids operands = mapped(node.operands);
    if (node.op == Op::continue_) {
      const Id count = target().arguments(target()[mapped(found->first)])[slot];
      operands[slot] = out().emit(Op::add, {count, mapped(found->second.step)});
      out().emit(Op::continue_, std::move(operands));
      return;
    }
    const Id begin = std::exchange(operands[slot], out().constant(out().type(operands[slot]), 0));
    const Id loop = out().add_loop(std::move(operands), node.immediate);
    const RegionId body = target()[loop].regions[0];
    map(id, loop);
    map(source().arguments(node), target()[body].arguments);
    out().enter(body);
    map(found->second.counter, out().emit(Op::add, {begin, mapped(found->second.counter)}));
    visit_region(node.regions[0]);
    out().leave();
    for (const Id result : node.results) map(result, out().add_result(loop, source()[result].type));
  }

  Structure structure_;
  std::unordered_map<Id, SteppedLoop> loops_;
};

}  // namespace

Function count_from_zero(const Function& function) { return Recounter(function).run(); }

}  // namespace kiln::ir
