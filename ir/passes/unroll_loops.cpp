#include "ir/passes/unroll_loops.hpp"

#include <algorithm>

#include "ir/analysis/interval.hpp"
#include "ir/analysis/structure.hpp"
#include "ir/passes/expand_for_loops.hpp"
#include "ir/rewriter.hpp"

namespace kiln::ir {
namespace {

// In nodes, once unrolled. A loop earns more room when its counter indexes a local array.
constexpr std::uint64_t kPlainBudget = 96;
constexpr std::uint64_t kLongerBudget = 192;
constexpr std::uint64_t kLocalBudget = 1024;
constexpr std::uint64_t kCountingNodes = 5;  // What a `for` becomes, to test its counter and to step it.
constexpr std::uint64_t kMaxGrowth = 20'000;
constexpr std::uint64_t kMaxHintedGrowth = 100'000;

class Unroller : public Rewriter {
 public:
  Unroller(const Function& function, std::uint64_t plain_budget)
      : Rewriter(function),
        plain_budget_(plain_budget),
        structure_(function),
        trips_(function.nodes.size()),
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
      size += node.op == Op::for_ ? plan_loop(id, inner + kCountingNodes) : inner + (node.op == Op::constant ? 0 : 1);
    }
    return size;
  }

  void note_index(Id value, int depth) {
    indexes_local_[value] = true;
    if (depth == 0 || !is_pure(source()[value].op)) return;
    for (const Id operand : source()[value].operands) note_index(operand, depth - 1);
  }

  [[nodiscard]] std::optional<Wide> count_trips(const ForLoop& loop) const {
    const std::optional<Bits> begin = source().constant(loop.begin);
    const std::optional<Bits> end = source().constant(loop.end);
    const Wide step = loop.constant_step.value_or(0);
    if (!begin || !end || step == 0 || loop.direction == Direction::by_sign) return std::nullopt;
    const int sign = loop.direction == Direction::up ? 1 : -1;
    const Wide first = Interval::of(loop.type, *begin).low;
    const Wide trips = std::max<Wide>(0, (sign * (Interval::of(loop.type, *end).low - first) + step - 1) / step);
    const Wide after = first + (sign * trips * step);
    if (loop.is_wrapping && !Interval{after, after}.within(Interval::of(loop.type))) return std::nullopt;
    return trips;
  }

  std::uint64_t plan_loop(Id id, std::uint64_t size) {
    const ForLoop loop(source(), source()[id]);
    const std::optional<Wide> trips = count_trips(loop);
    if (!trips || !has_whole_trips(source(), structure_, id)) return size;
    const Wide unrolled = *trips * size;
    const bool is_hinted = loop.unroll != 0;
    const bool is_wanted =
        is_hinted ? *trips <= loop.unroll : unrolled <= (indexes_local_[loop.counter] ? kLocalBudget : plain_budget_);
    if (!is_wanted || growth_ + unrolled > (is_hinted ? kMaxHintedGrowth : kMaxGrowth)) return size;
    growth_ += static_cast<std::uint64_t>(unrolled);
    trips_[id] = static_cast<std::uint32_t>(*trips);
    return static_cast<std::uint64_t>(unrolled);
  }

  void visit(Id id, const Node& node) override {
    const std::optional<std::uint32_t> trips = trips_[id];
    if (!trips) {
      copy(id, node);
      return;
    }
    const ForLoop loop(source(), node);
    const std::span<const Id> body = source()[node.regions[0]].nodes;
    const Bits step =
        loop.direction == Direction::up ? source()[loop.step].immediate : 0 - source()[loop.step].immediate;
    map(loop.arguments, mapped(loop.initial));
    for (std::uint32_t trip = 0; trip < *trips; ++trip) {
      out().set_location(node.location);
      map(loop.counter, out().constant(loop.type, source()[loop.begin].immediate + (trip * step)));
      for (const Id inner : body.first(body.size() - 1)) visit_at(inner);
      map(loop.arguments, mapped(source()[body.back()].operands));
    }
    map(node.results, mapped(loop.arguments));
  }

  std::uint64_t plain_budget_;
  Structure structure_;
  NodeTable<std::optional<std::uint32_t>> trips_;  // Of each loop that is to be unrolled.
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

  // Whether the units must make each trip of this loop together.
  [[nodiscard]] bool is_collective(Id loop) const {
    return holds_any(source(), loop, [](const Node& node) {
      const Effect effect = info(node.op).effect;
      return effect == Effect::plane || effect == Effect::barrier || effect == Effect::matrix;
    });
  }

  // A `continue` in an earlier copy starts again at the first. For one unit that is as right as going on to the next,
  // but the unit would no longer meet the others in the same copy.
  std::uint64_t extra_copies(Id owner) {
    if (owner == Id::none || source()[owner].op != Op::loop) return 0;
    const std::uint64_t hint = source()[owner].immediate;
    if (hint < 2 || hint == kUnrollFully || source().terminator(source()[owner].regions[0]).op != Op::continue_)
      return 0;
    if (structure_.continues(owner).size() > 1 && is_collective(owner)) return 0;
    growth_ += (hint - 1) * (structure_.last(owner) - structure_.position(owner));
    return growth_ <= kMaxHintedGrowth ? hint - 1 : 0;
  }

  Structure structure_;
  std::uint64_t growth_ = 0;
};

}  // namespace

Function unroll_loops(const Function& function) { return Unroller(function, kPlainBudget).run(); }

Function unroll_longer_loops(const Function& function) { return Unroller(function, kLongerBudget).run(); }

Function replicate_loop_bodies(const Function& function) {
  const auto is_hinted = [](const Node& node) {
    return is_loop(node.op) && static_cast<std::uint32_t>(node.immediate) > 1;
  };
  if (std::ranges::none_of(function.nodes, is_hinted)) return function;
  const Function expanded =
      expand_some_for_loops(function, Counting::flagged, [&](Id id) { return is_hinted(function[id]); });
  return Replicator(expanded).run();
}

}  // namespace kiln::ir
