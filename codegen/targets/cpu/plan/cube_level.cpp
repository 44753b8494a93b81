#include "codegen/targets/cpu/plan/cube_level.hpp"

#include <algorithm>
#include <ranges>

#include "ir/analysis/structure.hpp"
#include "ir/rewriter.hpp"

namespace kiln::codegen::cpu {
namespace {

using ir::Id;
using ir::Op;
using ir::RegionId;

class Marker {
 public:
  explicit Marker(const ir::Function& function)
      : function_(&function), contents_(function.nodes.size()), marks_(function.nodes.size()) {}

  ir::NodeTable<bool> run() {
    survey(RegionId::body);
    mark(RegionId::body, false, false);
    return std::move(marks_);
  }

 private:
  struct Contents {
    bool barrier = false;
    bool returns = false;
  };

  Contents survey(RegionId region) {
    Contents all;
    for (const Id id : (*function_)[region].nodes) {
      const ir::Node& node = (*function_)[id];
      Contents own{node.op == Op::sync_cube, node.op == Op::return_};
      for (const RegionId inner : node.regions) own = merge(own, survey(inner));
      contents_[id] = own;
      all = merge(all, own);
    }
    return all;
  }

  static Contents merge(Contents a, Contents b) { return {a.barrier || b.barrier, a.returns || b.returns}; }

  // Marks a region's nodes from last to first, and returns whether it marked any. `followed` says that a cube-level
  // node comes later in this iteration of the loop, or later in the kernel.
  bool mark(RegionId region, bool in_cube_loop, bool followed) {
    bool any = false;
    for (const Id id : std::views::reverse((*function_)[region].nodes)) {
      const ir::Node& node = (*function_)[id];
      bool& marked = marks_[id];
      switch (node.op) {
        case Op::sync_cube: marked = true; break;
        case Op::return_: marked = followed || in_cube_loop; break;
        case Op::break_: marked = in_cube_loop; break;
        case Op::continue_: marked = followed; break;
        case Op::if_:
          followed = followed && std::ranges::any_of(node.regions, [&](RegionId arm) { return yields(arm); });
          for (const RegionId arm : node.regions) marked |= mark(arm, in_cube_loop, followed);
          break;
        case Op::loop:
          marked = contents_[id].barrier || (contents_[id].returns && (followed || in_cube_loop));
          if (marked) mark(node.regions[0], true, false);
          break;
        default: break;
      }
      followed |= marked;
      any |= marked;
    }
    return any;
  }

  [[nodiscard]] bool yields(RegionId arm) const { return function_->terminator(arm).op == Op::yield; }

  const ir::Function* function_;
  ir::NodeTable<Contents> contents_;
  ir::NodeTable<bool> marks_;
};

class TailSinker : public ir::Rewriter {
 public:
  explicit TailSinker(const ir::Function& function) : Rewriter(function), sinks_(function.nodes.size()) {
    const ir::NodeTable<bool> cube_level = find_cube_level(function);
    const ir::Structure structure(function);
    walk(function, [&](Id id, const ir::Node& node) {
      if ((node.op != Op::return_ && node.op != Op::continue_) || cube_level[id]) return;
      for (Id outer = structure.parent(id); outer != structure.target(id); outer = structure.parent(outer)) {
        if (cube_level[outer]) sinks_[outer] = needed_ = true;
      }
    });
  }

  [[nodiscard]] bool is_needed() const { return needed_; }

 private:
  // What follows an `if` whose arm is being copied.
  struct Tail {
    const ir::Node* branch;
    std::span<const Id> nodes;
    const Tail* outer;
  };

  void visit_region(RegionId region) override { visit_nodes(source()[region].nodes, nullptr); }

  void visit_nodes(std::span<const Id> nodes, const Tail* tail) {
    for (std::size_t index = 0; index < nodes.size() && !ended(); ++index) {
      const ir::Node& node = source()[nodes[index]];
      if (node.op == Op::yield && tail != nullptr) {
        map(tail->branch->results, mapped(node.operands));
        visit_nodes(tail->nodes, tail->outer);
      } else if (sinks_[nodes[index]]) {
        sink({&node, nodes.subspan(index + 1), tail});
      } else {
        visit_at(nodes[index]);
      }
    }
  }

  void sink(const Tail& tail) {
    const Id copied = out().add_if(mapped(tail.branch->operands[0]));
    for (std::size_t arm = 0; arm < 2; ++arm) {
      out().enter(target()[copied].regions[arm]);
      visit_nodes(source()[tail.branch->regions[arm]].nodes, &tail);
      out().leave();
    }
    out().emit(Op::return_);  // Never reached.
  }

  ir::NodeTable<bool> sinks_;
  bool needed_ = false;
};

}  // namespace

ir::NodeTable<bool> find_cube_level(const ir::Function& function) { return Marker(function).run(); }

ir::Function sink_tails(const ir::Function& function) {
  TailSinker sinker(function);
  return sinker.is_needed() ? sinker.run() : function;
}

}  // namespace kiln::codegen::cpu
