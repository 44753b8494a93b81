#include "ir/passes/hoist_invariants.hpp"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "ir/analysis/cost.hpp"
#include "ir/passes/insert_bounds_checks.hpp"
#include "ir/rewriter.hpp"

namespace kiln::ir {
namespace {

// More values than this would not stay in registers, and the loop may use few of them.
constexpr std::uint32_t kMostLoadsFromOneLoop = 32;

// Which loops may change what a load gives.
class LoopWrites {
 public:
  LoopWrites(const Function& function, const ResourceTable<bool>& exclusive)
      : function_(&function), exclusive_(&exclusive) {
    survey(RegionId::body, everywhere_);
  }

  [[nodiscard]] bool may_change(Id loop, ResourceId array) const {
    // A barrier shows what other units have written anywhere in the kernel. A fence for the whole device may also show
    // what another kernel has written.
    const Writes& own = loops_.at(loop);
    if (own.has_device_fence && (*function_)[array].space == Space::buffer) return true;
    const Writes& seen = own.has_barrier && (*function_)[array].space != Space::local ? everywhere_ : own;
    return seen.arrays.contains(array) || (!(*exclusive_)[array] && seen.has_overlapping);
  }

 private:
  struct Writes {
    std::set<ResourceId> arrays;
    bool has_overlapping = false;
    bool has_barrier = false;
    bool has_device_fence = false;
  };

  void survey(RegionId region, Writes& found) {
    for (const Id id : (*function_)[region].nodes) {
      const Node& node = (*function_)[id];
      if (info(node.op).effect == Effect::writes) {
        found.arrays.insert(node.resource());
        found.has_overlapping |= !(*exclusive_)[node.resource()];
      }
      found.has_barrier |= info(node.op).effect == Effect::barrier;
      found.has_device_fence |= node.op == Op::fence_device;
      for (const RegionId inner : node.regions) survey(inner, is_loop(node.op) ? loops_[id] : found);
      if (!is_loop(node.op)) continue;
      const Writes& inner = loops_[id];
      found.arrays.insert(inner.arrays.begin(), inner.arrays.end());
      found.has_overlapping |= inner.has_overlapping;
      found.has_barrier |= inner.has_barrier;
      found.has_device_fence |= inner.has_device_fence;
    }
  }

  const Function* function_;
  const ResourceTable<bool>* exclusive_;
  Writes everywhere_;
  std::unordered_map<Id, Writes> loops_;
};

class Hoister : public Rewriter {
 public:
  // Loads stay where they are if `writes` is null.
  Hoister(const Function& function, const LoopWrites* writes)
      : Rewriter(function),
        writes_(writes),
        loads_from_(function.nodes.size()),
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
      if (node.op == Op::load && writes_ != nullptr) depths_[id] = place_load(node);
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

  std::size_t place_load(const Node& load) {
    const std::size_t least = least_depth(load, 0);
    std::size_t depth = loops_.size();
    while (depth > least && !writes_->may_change(loops_[depth - 1], load.resource()) &&
           ++loads_from_[loops_[depth - 1]] <= kMostLoadsFromOneLoop)
      --depth;
    return depth;
  }

  void visit(Id id, const Node& node) override {
    if (hoisted_[id]) return;
    for (const Id invariant : ahead_of_[id]) {
      out().set_location(source()[invariant].location);
      const Node& moved = source()[invariant];
      if (moved.op == Op::load && !has_bounds_check(source(), moved)) {
        map(invariant, add_checked_load(out(), moved.resource(), mapped(moved.operands)));
      } else {
        copy(invariant, moved);
      }
    }
    out().set_location(node.location);
    copy(id, node);
  }

  const LoopWrites* writes_;
  NodeTable<std::uint32_t> loads_from_;
  Ids loops_;
  NodeTable<std::size_t> depths_;  // The number of loops around each value, once it has moved.
  NodeTable<bool> hoisted_;
  NodeTable<Ids> ahead_of_;
};

}  // namespace

Function hoist_invariants(const Function& function) { return Hoister(function, nullptr).run(); }

Function hoist_loads(const Function& function, const ResourceTable<bool>& exclusive) {
  const LoopWrites writes(function, exclusive);
  return Hoister(function, &writes).run();
}

}  // namespace kiln::ir
