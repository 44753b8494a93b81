#include "ir/passes/unroll_loops.hpp"

#include <algorithm>

#include "ir/analysis/counted_loop.hpp"
#include "ir/analysis/interval.hpp"
#include "ir/rewriter.hpp"

namespace kiln::ir {
namespace {

// In nodes, once unrolled. A loop earns more room when its counter indexes a local array.
constexpr std::uint64_t kPlainBudget = 96;
constexpr std::uint64_t kLocalBudget = 1024;
constexpr std::uint64_t kMaxGrowth = 20'000;
constexpr std::uint64_t kMaxHintedGrowth = 100'000;

class Unroller : public Rewriter {
 public:
  explicit Unroller(const Function& function)
      : Rewriter(function),
        structure_(function),
        trips_(function.nodes.size()),
        tests_(function.nodes.size(), Id::none),
        indexes_local_(function.nodes.size()) {
    plan(RegionId::body);
  }

 private:
  // Decides inner loops first, and gives the region's size with those unrolled.
  std::uint64_t plan(RegionId region) {
    std::uint64_t size = 0;
    for (const Id id : source()[region].nodes) {
      const Node& node = source()[id];
      if (is_access(node.op) && source()[node.resource()].space == Space::local) note_index(node.operands[0], 4);
      std::uint64_t inner = 0;
      for (const RegionId arm : node.regions) inner += plan(arm);
      size += node.op == Op::loop ? plan_loop(id, inner) : inner + (node.op == Op::constant ? 0 : 1);
    }
    return size;
  }

  void note_index(Id value, int depth) {
    indexes_local_[value] = true;
    if (depth == 0 || !is_pure(source()[value].op)) return;
    for (const Id operand : source()[value].operands) note_index(operand, depth - 1);
  }

  std::uint64_t plan_loop(Id loop, std::uint64_t size) {
    const std::optional<CountedLoop> counted = find_counted_loop(source(), structure_, loop);
    if (!counted || structure_.exits(loop).size() != 1 || structure_.continues(loop).size() != 1 ||
        source().terminator(source()[loop].regions[0]).op != Op::continue_) {
      return size;
    }
    const std::optional<Bits> begin = source().constant(counted->begin);
    const std::optional<Bits> end = source().constant(counted->end);
    if (!begin || !end) return size;
    const Type type = source()[counted->counter].type;
    const Wide first = Interval::of(type, *begin).low;
    const Wide trips = std::max<Wide>(0, (Interval::of(type, *end).low - first + counted->step - 1) / counted->step);
    const bool wraps = first + trips * counted->step > Interval::of(type).high;
    const Wide unrolled = trips * size;
    const std::uint64_t hint = source()[loop].immediate;
    const bool is_wanted =
        hint != 0 ? trips <= hint : unrolled <= (indexes_local_[counted->counter] ? kLocalBudget : kPlainBudget);
    if (wraps || !is_wanted || growth_ + unrolled > (hint != 0 ? kMaxHintedGrowth : kMaxGrowth)) return size;
    growth_ += static_cast<std::uint64_t>(unrolled);
    trips_[loop] = static_cast<std::uint32_t>(trips);
    tests_[loop] = counted->test;
    return static_cast<std::uint64_t>(unrolled);
  }

  void visit(Id id, const Node& node) override {
    const Id test = tests_[id];
    if (test == Id::none) {
      copy(id, node);
      return;
    }
    const Region& body = source()[node.regions[0]];
    map(body.arguments, mapped(node.operands));
    for (std::uint32_t trip = 0; trip < trips_[id]; ++trip) {
      for (const Id inner : std::span(body.nodes).first(body.nodes.size() - 1)) {
        if (inner != test) visit_at(inner);
      }
      map(body.arguments, mapped(source()[body.nodes.back()].operands));
    }
    for (auto inner = body.nodes.begin(); *inner != test; ++inner) visit_at(*inner);
    map(node.results, mapped(source().terminator(source()[test].regions[0]).operands));
  }

  Structure structure_;
  NodeTable<std::uint32_t> trips_;
  NodeTable<Id> tests_;  // The exit test of each loop that is to be unrolled.
  NodeTable<bool> indexes_local_;
  std::uint64_t growth_ = 0;
};

class Replicator : public Rewriter {
 public:
  explicit Replicator(const Function& function) : Rewriter(function), structure_(function) {}

 private:
  void visit_region(RegionId region) override {
    const Region& body = source()[region];
    const Id owner = structure_.parent(body.nodes.back());
    for (std::uint64_t more = extra_copies(owner); more > 0; --more) {
      for (const Id inner : std::span(body.nodes).first(body.nodes.size() - 1)) visit_at(inner);
      map(body.arguments, mapped(source().terminator(region).operands));
    }
    Rewriter::visit_region(region);
  }

  // A `continue` in an earlier copy starts again at the first, which is as right as going on to the next.
  std::uint64_t extra_copies(Id owner) {
    if (owner == Id::none || source()[owner].op != Op::loop) return 0;
    const std::uint64_t hint = source()[owner].immediate;
    if (hint < 2 || hint == kUnrollFully || source().terminator(source()[owner].regions[0]).op != Op::continue_)
      return 0;
    growth_ += (hint - 1) * (structure_.last(owner) - structure_.position(owner));
    return growth_ <= kMaxHintedGrowth ? hint - 1 : 0;
  }

  Structure structure_;
  std::uint64_t growth_ = 0;
};

}  // namespace

Function unroll_loops(const Function& function) { return Unroller(function).run(); }

Function replicate_loop_bodies(const Function& function) {
  const auto is_hinted = [](const Node& node) { return node.op == Op::loop && node.immediate > 1; };
  return std::ranges::any_of(function.nodes, is_hinted) ? Replicator(function).run() : function;
}

}  // namespace kiln::ir
