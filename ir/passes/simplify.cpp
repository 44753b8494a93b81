#include "ir/passes/simplify.hpp"

#include <algorithm>

#include "ir/analysis/cost.hpp"
#include "ir/analysis/structure.hpp"
#include "ir/passes/folder.hpp"
#include "ir/rewriter.hpp"

namespace kiln::ir {
namespace {

// Numbers the states of memory, so that two loads with the same number and address give the same value.
class MemoryVersions {
 public:
  explicit MemoryVersions(const Function& function) : function_(&function), arrays_(function.resources.size()) {}

  std::uint32_t of(ResourceId resource) { return std::max(last_write(resource), last_fence_); }
  void write(ResourceId resource) { last_write(resource) = ++clock_; }
  void write_everything() { last_fence_ = ++clock_; }

 private:
  // Any two buffers may overlap.
  std::uint32_t& last_write(ResourceId resource) {
    return (*function_)[resource].space == Space::buffer ? buffers_ : arrays_[resource];
  }

  const Function* function_;
  ResourceTable<std::uint32_t> arrays_;
  std::uint32_t buffers_ = 0;
  std::uint32_t last_fence_ = 0;
  std::uint32_t clock_ = 0;
};

class Simplifier : public Rewriter {
 public:
  explicit Simplifier(const Function& function)
      : Rewriter(function), structure_(function), folder_(out()), memory_(function) {}

 private:
  void visit(Id id, const Node& node) override {
    if (node.op == Op::length && source()[node.resource()].space != Space::buffer) {
      map(id, folder_.constant(node.type, source()[node.resource()].length));
    } else if (is_pure(node.op)) {
      map(id, folder_.make(node.op, node.type, mapped(node.operands), node.immediate));
    } else if (is_access(node.op)) {
      visit_access(id, node);
    } else if (node.op == Op::if_) {
      visit_if(id, node);
    } else if (is_loop(node.op)) {
      visit_loop(id, node);
    } else {
      if (info(node.op).effect == Effect::writes) memory_.write(node.resource());
      if (info(node.op).effect == Effect::barrier) memory_.write_everything();
      copy(id, node);
    }
  }

  void visit_region(RegionId region) override {
    const std::size_t mark = folder_.mark();
    Rewriter::visit_region(region);
    folder_.forget_since(mark);
  }

  void visit_access(Id id, const Node& node) {
    Ids operands = mapped(node.operands);
    const std::optional<Bits> guard = node.guard() == Id::none ? std::nullopt : target().constant(operands.back());
    if (guard == Bits{0}) {
      if (!node.type.is_none()) map(id, folder_.constant(node.type, 0));
      return;
    }
    if (guard) operands.pop_back();
    const std::vector<Bits>& table = source()[node.resource()].contents;
    const std::optional<Bits> index = target().constant(operands[0]);
    if (operands.size() == 1 && index && static_cast<Bits>(out().type(operands[0]).extend(*index)) < table.size()) {
      map(id, folder_.constant(node.type, table[*index]));
    } else if (info(node.op).effect == Effect::reads) {
      map(id, folder_.intern(node.op, node.type, std::move(operands), node.immediate, memory_.of(node.resource())));
    } else {
      memory_.write(node.resource());
      map(id, out().access(node.op, node.resource(), std::move(operands)));
    }
  }

  void visit_if(Id id, const Node& node) {
    const Id condition = mapped(node.operands[0]);
    if (const std::optional<Bits> known = target().constant(condition)) {
      const Ids values = visit_in_place(node.regions[*known != 0 ? 0 : 1]);
      if (!ended()) map(node.results, values);
    } else if (is_small_and_pure(node)) {
      const Ids if_true = visit_in_place(node.regions[0]);
      const Ids if_false = visit_in_place(node.regions[1]);
      out().set_location(node.location);
      for (std::size_t slot = 0; slot < node.results.size(); ++slot) {
        map(node.results[slot],
            folder_.make(Op::select, out().type(if_true[slot]), {condition, if_true[slot], if_false[slot]}));
      }
    } else {
      copy(id, node);
      forward_equal_results(node, target()[mapped(id)]);
    }
  }

  void forward_equal_results(const Node& node, const Node& copied) {
    const Node& first = target().terminator(copied.regions[0]);
    const Node& second = target().terminator(copied.regions[1]);
    if (first.op != Op::yield || second.op != Op::yield) return;
    for (std::size_t slot = 0; slot < node.results.size(); ++slot) {
      if (first.operands[slot] == second.operands[slot]) map(node.results[slot], first.operands[slot]);
    }
  }

  [[nodiscard]] bool is_small_and_pure(const Node& branch) const {
    std::uint32_t total = 0;
    for (const RegionId arm : branch.regions) {
      for (const Id id : source()[arm].nodes) {
        const Node& node = source()[id];
        total += cost(source(), node);
        if (total >= kCostly || (!is_pure(node.op) && node.op != Op::yield)) return false;
      }
    }
    return true;
  }

  // An argument that never changes is its initial value. The next sweep for dead code removes it.
  void visit_loop(Id /*id*/, const Node& node) {
    memory_.write_everything();  // A later part of the body may write what an earlier part reads.
    const Id loop = node.op == Op::for_ ? add_for(node) : out().add_like(node, mapped(node.operands));
    map(source().arguments(node), target().arguments(target()[loop]));
    const std::span<const Id> arguments = carried_arguments(source(), node);
    for (std::size_t slot = 0; slot < arguments.size(); ++slot) {
      const Id next = structure_.only_source(arguments[slot]);
      if (next == arguments[slot] || next == node.operands[slot]) map(arguments[slot], mapped(node.operands[slot]));
    }
    visit_into(node.regions[0], target()[loop].regions[0]);
    for (const Id result : node.results) map(result, out().add_result(loop, source()[result].type));
  }

  // A constant step settles the direction.
  Id add_for(const Node& node) {
    ForLoop loop(source(), node);
    Id step = mapped(loop.step);
    if (const std::optional<Bits> bits = target().constant(step); bits && loop.direction == Direction::by_sign) {
      loop.direction = loop.type.extend(*bits) < 0 ? Direction::down : Direction::up;
      if (loop.direction == Direction::down) step = folder_.make(Op::neg, loop.type, {step});
    }
    return out().add_for(mapped(loop.initial), mapped(loop.begin), mapped(loop.end), step, loop);
  }

  Structure structure_;
  Folder folder_;
  MemoryVersions memory_;
};

}  // namespace

Function simplify(const Function& function) { return Simplifier(function).run(); }

}  // namespace kiln::ir
