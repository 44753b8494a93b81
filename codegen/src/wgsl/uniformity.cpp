#include "wgsl/uniformity.hpp"

#include <kiln/ir/analysis/uniformity.hpp>
#include <kiln/ir/rewriter.hpp>

#include <algorithm>
#include <unordered_map>

namespace kiln::codegen::wgsl {
namespace {

using ir::Id;
using ir::Level;
using ir::Op;

bool has(const ir::Function& function, Op op) { return std::ranges::count(function.nodes, op, &ir::Node::op) > 0; }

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

class Prover : public ir::Rewriter {
 public:
  Prover(const ir::Function& function, const WgslRules& rules)
      : Rewriter(function),
        structure_(function),
        known_(function, structure_),
        provable_(ir::DivergenceSolver(function, structure_, rules).solve()),
        steers_(function.nodes.size()) {
    if (!has(function, Op::sync_cube)) return;
    const auto mark = [&](Id inner, Id limit) {
      for (Id outer = structure_.parent(inner); outer != limit; outer = structure_.parent(outer)) steers_[outer] = true;
    };
    walk(function, [&](Id id, const ir::Node& node) {
      if (node.op == Op::sync_cube || node.op == Op::return_) mark(id, Id::none);
    });
    walk(function, [&](Id id, const ir::Node& node) {
      const bool leaves_trip = node.op == Op::break_ || node.op == Op::continue_;
      if (leaves_trip && steers_[structure_.target(id)]) mark(id, structure_.target(id));
    });
  }

 private:
  // The end of a loop's body, from the first statement in which only some units continue.
  struct Tail {
    Id first;
    std::vector<std::size_t> slots{};  // The loop's arguments whose next values depend on the way through it.
  };

  void visit(Id id, const ir::Node& node) override {
    if (node.op == Op::uniform_load) {
      map(id, out().access(Op::load, node.resource(), mapped(node.operands)));
    } else if (const auto tail = tails_.find(structure_.target(id)); node.op == Op::continue_ && tail != tails_.end()) {
      ir::Ids values;
      for (const std::size_t slot : tail->second.slots) values.push_back(mapped(node.operands[slot]));
      out().emit(Op::break_, std::move(values));
    } else if (node.op == Op::if_ && is_doubted(id, node.operands[0])) {
      const Id agreed = agree_on(mapped(node.operands[0]));
      copy(id, node);
      target()[mapped(id)].operands[0] = agreed;
    } else {
      copy(id, node);
    }
  }

  [[nodiscard]] bool is_doubted(Id branch, Id condition) const {
    return steers_[branch] && known_.reach[branch].level == Level::cube && known_.values[condition] == Level::cube &&
           provable_[condition] != Level::cube;
  }

  Id agree_on(Id condition) {
    if (!word_) word_ = out().declare({.space = ir::Space::shared, .type = ir::kU32, .length = 1, .name = "agreed"});
    const Id zero = out().constant(ir::kU32, 0);
    const Id is_first = out().emit(Op::eq, {out().position(Op::unit_pos, ir::Axis::linear), zero});
    out().access(Op::store, *word_, {zero, out().cast(condition, ir::Scalar::u32), is_first});
    return out().cast(out().access(Op::uniform_load, *word_, {zero}), ir::Scalar::boolean);
  }

  [[nodiscard]] std::optional<Tail> find_tail(Id loop, ir::RegionId body) const {
    const auto is_apart = [&](Id id) { return known_.reach[id].level != Level::cube; };
    const std::span<const Id> continues = structure_.continues(loop);
    const auto apart = std::ranges::find_if(continues, is_apart);
    if (!steers_[loop] || is_apart(source()[body].nodes.front()) || apart == continues.end()) return {};
    Tail tail{*apart};
    while (structure_.parent(tail.first) != loop) tail.first = structure_.parent(tail.first);
    const auto is_in_tail = [&](Id id) { return structure_.position(id) >= structure_.position(tail.first); };
    if (std::ranges::any_of(structure_.exits(loop), is_in_tail)) return {};
    for (const Id argument : source()[body].arguments) {
      const Id next = structure_.only_source(argument);
      if (next == Id::none || is_in_tail(next)) tail.slots.push_back(structure_.slot(argument));
    }
    return tail;
  }

  void visit_region(ir::RegionId region) override {
    const ir::Ids& nodes = source()[region].nodes;
    const Id loop = structure_.parent(nodes.front());
    const std::optional<Tail> tail =
        loop != Id::none && source()[loop].op == Op::loop ? find_tail(loop, region) : std::nullopt;
    if (!tail) {
      Rewriter::visit_region(region);
      return;
    }
    const auto* first = std::ranges::find(nodes, tail->first);
    std::for_each(nodes.begin(), first, [&](Id id) { visit_at(id); });
    tails_.emplace(loop, *tail);
    const Id once = out().add_loop({});
    out().enter(target()[once].regions[0]);
    std::for_each(first, nodes.end(), [&](Id id) { visit_at(id); });
    out().leave();
    ir::Ids next;
    for (const Id argument : source()[region].arguments) {
      const bool varies = std::ranges::count(tail->slots, structure_.slot(argument)) > 0;
      next.push_back(varies ? out().add_result(once, source()[argument].type)
                            : mapped(structure_.only_source(argument)));
    }
    out().emit(Op::continue_, std::move(next));
  }

  ir::Structure structure_;
  ir::Uniformity known_;
  ir::NodeTable<Level> provable_;
  ir::NodeTable<bool> steers_;  // Whether an `if` or a loop has a say in which units reach a barrier.
  std::unordered_map<Id, Tail> tails_;
  std::optional<ir::ResourceId> word_;
};

}  // namespace

ir::Function widen_plane_barriers(const ir::Function& function) {
  ir::Function widened = function;
  if (!has(function, Op::sync_plane)) return widened;
  const ir::Uniformity uniformity(function, ir::Structure(function));
  walk(function, [&](Id id, const ir::Node& node) {
    if (node.op == Op::sync_plane && uniformity.reach[id].level == Level::cube) widened[id].op = Op::sync_cube;
  });
  return widened;
}

ir::Function prove_uniformity(const ir::Function& function, const ir::ResourceTable<bool>& constant_arrays) {
  const bool is_concerned = has(function, Op::sync_cube) || has(function, Op::uniform_load);
  return is_concerned ? Prover(function, {&constant_arrays}).run() : function;
}

}  // namespace kiln::codegen::wgsl
