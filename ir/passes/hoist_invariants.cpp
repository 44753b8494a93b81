#include "ir/passes/hoist_invariants.hpp"

#include <algorithm>

#include "ir/analysis/cost.hpp"
#include "ir/rewriter.hpp"

namespace kiln::ir {
namespace {

class Hoister : public Rewriter {
 public:
  explicit Hoister(const Function& function)
      : Rewriter(function),
        depths_(function.nodes.size()),
        hoisted_(function.nodes.size()),
        ahead_of_(function.nodes.size()) {
    place(RegionId::body, 0);
  }

 private:
  // `branch_depth` is the number of loops around the innermost `if`.
  void place(RegionId region, std::size_t branch_depth) {
    const std::size_t depth = loops_.size();
    for (const Id argument : source()[region].arguments) depths_[argument] = depth;
    for (const Id id : source()[region].nodes) {
      const Node& node = source()[id];
      depths_[id] = is_pure(node.op) ? least_depth(node, branch_depth) : depth;
      if (depths_[id] < depth) {
        hoisted_[id] = true;
        ahead_of_[loops_[depths_[id]]].push_back(id);
      }
      if (is_loop(node.op)) loops_.push_back(id);
      for (const RegionId inner : node.regions) place(inner, node.op == Op::if_ ? depth : branch_depth);
      if (is_loop(node.op)) loops_.pop_back();
      for (const Id result : node.results) depths_[result] = depth;
    }
  }

  [[nodiscard]] std::size_t least_depth(const Node& node, std::size_t branch_depth) const {
    std::size_t depth = cost(source(), node) >= kCostly ? branch_depth : 0;
    for (const Id operand : node.operands) depth = std::max(depth, depths_[operand]);
    return depth;
  }

  void visit(Id id, const Node& node) override {
    if (hoisted_[id]) return;
    for (const Id invariant : ahead_of_[id]) {
      out().set_location(source()[invariant].location);
      copy(invariant, source()[invariant]);
    }
    out().set_location(node.location);
    copy(id, node);
  }

  Ids loops_;
  NodeTable<std::size_t> depths_;  // The number of loops around each value, once it has moved.
  NodeTable<bool> hoisted_;
  NodeTable<Ids> ahead_of_;
};

}  // namespace

Function hoist_invariants(const Function& function) { return Hoister(function).run(); }

}  // namespace kiln::ir
