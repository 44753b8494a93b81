#include "ir/passes/raise_loops.hpp"

#include <algorithm>
#include <unordered_map>

#include "ir/analysis/counted_loop.hpp"
#include "ir/rewriter.hpp"

namespace kiln::ir {
namespace {

// How the values of a `loop` lie in the slots of its `for`. The first slots are the loop's arguments. A result shares
// the slot of the argument that the exit test gives it. If there is none to share, it gets a further slot, which
// carries what the test would give.
struct Slots {
  CountedLoop counted;
  std::vector<std::size_t> of_results{};
  Ids further{};
};

class Raiser : public Rewriter {
 public:
  explicit Raiser(const Function& function) : Rewriter(function), structure_(function) {
    walk(function, [&](Id id, const Node& node) {
      if (node.op == Op::loop) plan(id, node);
    });
  }

  [[nodiscard]] bool has_work() const { return !plans_.empty(); }

 private:
  [[nodiscard]] bool is_argument(Id loop, Id value) const {
    return source()[value].op == Op::argument && structure_.parent(value) == loop;
  }

  void plan(Id id, const Node& node) {
    const std::optional<CountedLoop> counted = find_counted_loop(source(), structure_, id);
    if (!counted) return;
    Slots slots{*counted};
    for (const Id value : source().terminator(source()[counted->test].regions[0]).operands) {
      if (!is_argument(id, value) && !is_invariant(source(), structure_, id, value)) return;
      if (is_argument(id, value) && std::ranges::count(slots.of_results, structure_.slot(value)) == 0) {
        slots.of_results.push_back(structure_.slot(value));
      } else {
        slots.of_results.push_back(node.operands.size() + slots.further.size());
        slots.further.push_back(value);
      }
    }
    plans_.emplace(id, std::move(slots));
  }

  void visit(Id id, const Node& node) override {
    const auto found = plans_.find(is_jump(node.op) ? structure_.target(id) : id);
    if (found == plans_.end()) {
      copy(id, node);
      return;
    }
    const auto& [loop, slots] = *found;
    if (node.op == Op::loop) {
      raise(id, node, slots);
      return;
    }
    const std::span<const Id> carried = carried_arguments(target(), target()[mapped(loop)]);
    Ids values(carried.begin(), carried.end());
    for (std::size_t slot = 0; slot < node.operands.size(); ++slot)
      values[node.op == Op::break_ ? slots.of_results[slot] : slot] = mapped(node.operands[slot]);
    const std::size_t first_further = carried.size() - slots.further.size();
    for (std::size_t index = 0; node.op == Op::continue_ && index < slots.further.size(); ++index) {
      if (is_argument(loop, slots.further[index]))
        values[first_further + index] = values[structure_.slot(slots.further[index])];
    }
    out().emit(node.op, std::move(values));
  }

  // The old counter stays as an argument, in case a result needs it. Otherwise it is dead code.
  void raise(Id id, const Node& node, const Slots& slots) {
    const CountedLoop& counted = slots.counted;
    Ids initial = mapped(node.operands);
    for (const Id value : slots.further)
      initial.push_back(is_argument(id, value) ? mapped(node.operands[structure_.slot(value)]) : ahead_of(id, value));
    const Id end = ahead_of(id, counted.end);
    const Id raised = out().add_for(initial, mapped(counted.begin), end, ahead_of(id, counted.step),
                                    {.is_wrapping = true, .unroll = static_cast<std::uint32_t>(node.immediate)});
    map(id, raised);
    map(source().arguments(node), target().arguments(target()[raised]));
    map(counted.counter, target().arguments(target()[raised]).back());

    out().enter(target()[raised].regions[0]);
    for (const Id inner : source()[node.regions[0]].nodes) {
      if (inner != counted.test) visit_at(inner);
    }
    out().leave();

    Ids results;
    for (const Id value : initial) results.push_back(out().add_result(raised, out().type(value)));
    for (std::size_t slot = 0; slot < node.results.size(); ++slot)
      map(node.results[slot], results[slots.of_results[slot]]);
  }

  // Computes an invariant value before the loop.
  Id ahead_of(Id loop, Id value) {
    if (!structure_.holds(loop, value)) return mapped(value);
    const Node& node = source()[value];
    Ids operands;
    for (const Id operand : node.operands) operands.push_back(ahead_of(loop, operand));
    return out().emit(node.op, node.type, std::move(operands), node.immediate);
  }

  Structure structure_;
  std::unordered_map<Id, Slots> plans_;
};

}  // namespace

Function raise_loops(const Function& function) {
  Raiser raiser(function);
  return raiser.has_work() ? raiser.run() : function;
}

}  // namespace kiln::ir
