#include "codegen/targets/wgsl/uniformity.hpp"

#include <algorithm>
#include <optional>
#include <vector>

#include "ir/analysis/uniformity.hpp"
#include "ir/rewriter.hpp"

namespace kiln::codegen::wgsl {
namespace {

using ir::Id;
using ir::Level;
using ir::Op;

// Models WGSL's own uniformity analysis, which is coarser than kiln's. A value is uniform only if it is computed from
// uniform operands by a pure operation other than `unit_pos`, or by a load from one of `constant_arrays`.
struct WgslRules {
  using Fact = Level;

  [[nodiscard]] Level transfer(const ir::Node& node, const ir::NodeTable<Level>& levels) const {
    const bool follows_operands =
        node.op == Op::load ? (*constant_arrays)[node.resource()] : is_pure(node.op) && node.op != Op::unit_pos;
    Level level = follows_operands ? Level::cube : Level::unit;
    for (const Id operand : node.operands) level = std::max(level, levels[operand]);
    return level;
  }

  static Level join(Level a, Level b) { return std::max(a, b); }
  static Level diverge(Level fact, Level choice) { return std::max(fact, choice); }
  static Level level(Level fact) { return fact; }

  const ir::ResourceTable<bool>* constant_arrays;
};

// What an `if` or a loop contains that matters to WGSL's analysis, in a kernel with barriers. A *meeting* is a node
// that the whole cube must reach together.
struct Contents {
  bool has_collective = false;  // It contains a barrier, a `return`, or a `break` from a loop that contains either.
  bool has_continue = false;    // It contains a `continue` of such a loop.
  bool has_divergent_continue = false;  // It contains such a `continue` that only some of the cube's units take.
};

ir::NodeTable<Contents> find_contents(const ir::Function& function, const ir::Structure& structure,
                                      const ir::Uniformity& known) {
  ir::NodeTable<Contents> contents(function.nodes.size());
  if (!contains(function, Op::sync_cube)) return contents;
  const auto mark = [&](Id inner, Id limit, bool Contents::* what) {
    for (Id outer = structure.parent(inner); outer != limit; outer = structure.parent(outer))
      contents[outer].*what = true;
  };
  walk(function, [&](Id id, const ir::Node& node) {
    if (node.op == Op::sync_cube || node.op == Op::return_) mark(id, Id::none, &Contents::has_collective);
  });
  const auto is_together = [&](Id id) { return known.reach[id].level == Level::cube; };
  walk(function, [&](Id id, const ir::Node& node) {
    if (node.op != Op::break_ && node.op != Op::continue_) return;
    const Id loop = structure.target(id);
    if (!contents[loop].has_collective || !is_together(function[function[loop].regions[0]].nodes.front())) return;
    mark(id, loop, node.op == Op::break_ ? &Contents::has_collective : &Contents::has_continue);
    if (node.op == Op::continue_ && !is_together(id)) mark(id, loop, &Contents::has_divergent_continue);
  });
  return contents;
}

// Rewrites a function so that WGSL's analysis accepts its barriers. It makes two changes.
//
// A condition that kiln knows to be uniform, but that WGSL does not, is passed through shared memory; see
// `condition_of`.
//
// After a `continue` that only some units take, WGSL treats the whole loop as non-uniform, and rejects a barrier in it.
// The *tail* of the body, from the statement that contains that `continue` to the end, is therefore wrapped in an inner
// loop that runs once. WGSL does see that all units meet again after that loop:
//
//   loop {                        loop {
//     barrier();                    barrier();
//     if (c) { continue; }    ->    loop { if (c) { break; }  work();  break; }
//     work();                     }
//   }
class Prover : public ir::Rewriter {
 public:
  Prover(const ir::Function& function, const WgslRules& rules)
      : Rewriter(function),
        structure_(function),
        known_(function, structure_),
        provable_(ir::DivergenceSolver(function, structure_, rules).solve()),
        contents_(find_contents(function, structure_, known_)) {}

 private:
  // The rest of a loop's body: `nodes`, and then, if they end in a `yield`, the nodes `after` the `if` that owns them.
  struct Rest {
    Id owner;
    std::span<const Id> nodes;
    const Rest* after = nullptr;
  };

  // The tail that is being copied into an inner loop that runs once.
  struct Tail {
    Id loop;
    std::vector<std::size_t> slots{};  // The outer loop's arguments whose next values the tail must return.
  };

  void visit(Id id, const ir::Node& node) override {
    if (node.op == Op::uniform_load) {
      map(id, out().access(Op::load, node.resource(), mapped(node.operands)));
    } else if (node.op == Op::continue_ && tail_ && tail_->loop == structure_.target(id)) {
      ir::Ids values;
      for (const std::size_t slot : tail_->slots) values.push_back(mapped(node.operands[slot]));
      out().emit(Op::break_, std::move(values));
    } else if (node.op == Op::if_) {
      const Id condition = condition_of(id);
      copy(id, node);
      target()[mapped(id)].operands[0] = condition;
    } else {
      copy(id, node);
    }
  }

  // Returns the condition to use for an `if`. If it decides who reaches a barrier, and is uniform in a way that WGSL
  // cannot prove, the first unit stores it in a shared word and every unit reads it back with `workgroupUniformLoad`.
  Id condition_of(Id branch) {
    const Id condition = source()[branch].operands[0];
    const bool steers = (contents_[branch].has_collective || contents_[branch].has_continue) && !tail_;
    const bool is_uniform = known_.reach[branch].level == Level::cube && known_.values[condition] == Level::cube;
    if (!steers || !is_uniform || provable_[condition] == Level::cube) return mapped(condition);
    if (!word_) word_ = out().declare({.space = ir::Space::shared, .type = ir::kU32, .length = 1, .name = "agreed"});
    const Id zero = out().constant(ir::kU32, 0);
    const Id is_first = out().emit(Op::eq, {out().position(Op::unit_pos, ir::Axis::linear), zero});
    out().access(Op::store, *word_, {zero, out().cast(mapped(condition), ir::Scalar::u32), is_first});
    return out().cast(out().access(Op::uniform_load, *word_, {zero}), ir::Scalar::boolean);
  }

  void visit_region(ir::RegionId region) override {
    const ir::Ids& nodes = source()[region].nodes;
    const Id owner = structure_.parent(nodes.front());
    if (owner != Id::none && source()[owner].op == Op::loop) {
      visit_trip(owner, {owner, nodes});
    } else {
      Rewriter::visit_region(region);
    }
  }

  void visit_trip(Id loop, Rest rest) {
    for (; !rest.nodes.empty(); rest.nodes = rest.nodes.subspan(1)) {
      const Id id = rest.nodes.front();
      out().set_location(source()[id].location);
      if (source()[id].op == Op::yield) {
        map(source()[rest.owner].results, mapped(source()[id].operands));
        return visit_trip(loop, *rest.after);
      }
      if (contents_[id].has_divergent_continue && !tail_)
        return contents_[id].has_collective ? fork(loop, rest) : enclose(loop, rest);
      visit_at(id);
    }
  }

  // Handles an `if` that contains both a divergent `continue` and a barrier, or a jump that the whole cube must take.
  // Its condition is uniform, but it cannot go into the tail: WGSL would reject a barrier in the inner loop, which
  // units leave at different points, and a `break` there would leave the wrong loop. So the `if` stays outside, and
  // each arm gets its own copy of the nodes that follow it, and its own tail. Those nodes contain no barrier, because
  // some units skip them.
  void fork(Id loop, const Rest& rest) {
    const Id branch = rest.nodes.front();
    const Rest after{rest.owner, rest.nodes.subspan(1), rest.after};
    const auto visit_arm = [&](std::size_t arm) {
      visit_trip(loop, {branch, source()[source()[branch].regions[arm]].nodes, &after});
    };
    const Id copied = out().add_if(condition_of(branch));
    out().enter(target()[copied].regions[0]);
    visit_arm(0);
    out().leave();
    out().enter(target()[copied].regions[1]);
    out().emit(Op::yield);
    out().leave();
    visit_arm(1);
  }

  // Copies `rest` into an inner loop that runs once, in which each `continue` of `loop` becomes a `break`. A single
  // `continue` follows, which all units take together.
  void enclose(Id loop, const Rest& rest) {
    const ir::Ids& arguments = source().arguments(source()[loop]);
    const auto varies = [&](Id argument) {
      const Id next = structure_.only_source(argument);
      return next == Id::none || structure_.position(next) >= structure_.position(rest.nodes.front());
    };
    Tail tail{loop};
    for (const Id argument : arguments) {
      if (varies(argument)) tail.slots.push_back(structure_.slot(argument));
    }
    tail_ = std::move(tail);
    const Id once = out().add_loop({});
    out().enter(target()[once].regions[0]);
    visit_trip(loop, rest);
    out().leave();
    tail_.reset();
    ir::Ids next;
    for (const Id argument : arguments) {
      next.push_back(varies(argument) ? out().add_result(once, source()[argument].type)
                                      : mapped(structure_.only_source(argument)));
    }
    out().emit(Op::continue_, std::move(next));
  }

  ir::Structure structure_;
  ir::Uniformity known_;
  ir::NodeTable<Level> provable_;
  ir::NodeTable<Contents> contents_;
  std::optional<Tail> tail_;
  std::optional<ir::ResourceId> word_;
};

}  // namespace

ir::Function prove_uniformity(const ir::Function& function, const ir::ResourceTable<bool>& constant_arrays) {
  const bool is_concerned = contains(function, Op::sync_cube) || contains(function, Op::uniform_load);
  return is_concerned ? Prover(function, {&constant_arrays}).run() : function;
}

}  // namespace kiln::codegen::wgsl
