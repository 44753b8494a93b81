#include "codegen/workarounds/loops.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "codegen/workarounds/hidden_zero.hpp"
#include "codegen/workarounds/zero_results.hpp"
#include "ir/analysis/cost.hpp"
#include "ir/analysis/structure.hpp"
#include "ir/analysis/trip_bounds.hpp"
#include "ir/passes/unroll_loops.hpp"
#include "ir/rewriter.hpp"

namespace kiln::ir {
namespace {

// As a loop's hint, this asks the driver not to unroll it.
constexpr std::uint64_t kKeepLoop = 1;

class ResultMerger : public Rewriter {
 public:
  explicit ResultMerger(const Function& function)
      : Rewriter(function), structure_(function), uses_(count_uses(function)) {}

 private:
  void visit_region(RegionId region) override {
    const Id owner = structure_.parent(source()[region].nodes.front());
    if (owner != Id::none && source()[owner].op == Op::loop && !starts_with_exit_test(region))
      out().jump_if((hidden_zero(out()) != 0).id(), Op::break_, zero_results(out(), source(), source()[owner]));
    Rewriter::visit_region(region);
  }

  // Such a loop computes nothing before its first `break` that could be used after it. It is left as it is, since the
  // driver would no longer unroll it with another exit.
  [[nodiscard]] bool starts_with_exit_test(RegionId body) const {
    const Ids& nodes = source()[body].nodes;
    const auto* const first = std::ranges::find_if(nodes, [&](Id id) { return !source()[id].operands.empty(); });
    if (nodes.end() - first < 2 || !is_pure(source()[first[0]].op) || uses_[first[0]] != 1) return false;
    const Node& test = source()[first[1]];
    return test.op == Op::if_ && test.operands[0] == first[0] &&
           source()[source()[test.regions[0]].nodes.front()].op == Op::break_;
  }

  Structure structure_;
  NodeTable<std::uint32_t> uses_;
};

// The cost of a loop's body, or nothing if it contains another loop.
std::optional<std::uint64_t> cost_of_innermost(const Function& function, const Node& loop) {
  // Such a driver accesses memory lane by lane, and takes long to compile that.
  constexpr std::uint32_t kEffectCost = 24;
  std::uint64_t total = 1;
  bool is_innermost = true;
  walk(function, loop.regions[0], [&](Id, const Node& node) {
    is_innermost &= node.op != Op::loop;
    total += is_pure(node.op) || info(node.op).effect == Effect::control ? cost(function, node) : kEffectCost;
  });
  return is_innermost ? std::optional(total) : std::nullopt;
}

void add_outermost_loops(const Function& function, RegionId region, std::vector<Location>& loops) {
  for (const Id id : function[region].nodes) {
    const Node& node = function[id];
    if (node.op == Op::loop) {
      loops.push_back(node.location);
    } else {
      for (const RegionId arm : node.regions) add_outermost_loops(function, arm, loops);
    }
  }
}

// A loop cannot simply say whether it reached a `break`. The driver's optimiser knows nothing of the budget, and would
// fold that flag to true.
class CutLoopReporter : public Rewriter {
 public:
  explicit CutLoopReporter(const Function& function)
      : Rewriter(function),
        report_(out().declare({.type = kU32, .name = "cut_loop"})),
        loops_left_(outermost_loops(function).size()) {}

 private:
  void visit(Id id, const Node& node) override {
    if (node.op != Op::loop || is_in_loop_) {
      copy(id, node);
      return;
    }
    is_in_loop_ = true;
    copy(id, node);
    is_in_loop_ = false;
    out().set_location(node.location);
    report(loops_left_--, is_budget_spent());
  }

  void report(std::size_t number, Expr where) {
    out().access(Op::atomic_max, report_, {out().constant(kU32, 0), out().constant(kU32, number), where.id()});
  }

  // Three trips, since a driver may peel off the first, and runs one more however little is left of its budget.
  Expr is_budget_spent() {
    constexpr std::uint32_t kTrips = 3;
    const Expr end = hidden_zero(out()) + kTrips;
    const Id loop = out().add_loop({out().constant(kU32, 0)}, kKeepLoop);
    out().enter(target()[loop].regions[0]);
    const Expr made = Expr(out(), target().arguments(target()[loop])[0]) + 1;
    // This never happens. The driver makes an access into a loop over lanes, and that keeps LLVM's strength reduction
    // away from this loop, whose time would grow exponentially with the number of these in a row.
    report(0, end == 0);
    out().jump_if((made >= end).id(), Op::break_, {made.id()});
    out().emit(Op::continue_, {made.id()});
    out().leave();
    return Expr(out(), out().add_result(loop, kU32)) != kTrips;
  }

  ResourceId report_;
  std::size_t loops_left_;
  bool is_in_loop_ = false;
};

}  // namespace

Function merge_loop_results(const Function& function) { return ResultMerger(function).run(); }

Function drop_nesting_unroll_hints(const Function& function) {
  const Structure structure(function);
  Function result = function;
  walk(function, [&](Id id, const Node& node) {
    if (node.op == Op::loop && node.immediate > kKeepLoop && structure.exits(id).size() > 1) result[id].immediate = 0;
  });
  return result;
}

Function lengthen_trips(const Function& function) {
  // The driver runs every copy even for a loop of one trip, and has to compile them all. These costs limit both.
  constexpr std::uint64_t kMaxLoopCost = 256;
  constexpr std::uint64_t kMaxKernelCost = 2 * kMaxLoopCost;
  constexpr double kShortLoopTrips = 33;  // A driver may unroll such a loop entirely, and then it spends nothing.

  const TripBounds bounds(function);
  Function hinted = function;
  std::vector<std::pair<Id, std::uint64_t>> chosen;
  walk(function, [&](Id id, const Node& node) {
    if (node.op != Op::loop) return;
    hinted[id].immediate = std::min(node.immediate, kKeepLoop);
    const std::optional<std::uint64_t> body = cost_of_innermost(function, node);
    if (body && *body <= kMaxLoopCost / 2 && bounds.of_loop[id] > kShortLoopTrips) chosen.emplace_back(id, *body);
  });
  for (const auto& [loop, body] : chosen)
    hinted[loop].immediate = std::min(kMaxLoopCost, kMaxKernelCost / chosen.size()) / body;
  Function lengthened = replicate_loop_bodies(hinted);
  walk(lengthened, [&](Id id, const Node& node) {
    if (node.op == Op::loop) lengthened[id].immediate = std::min(node.immediate, kKeepLoop);
  });
  return lengthened;
}

std::vector<Location> outermost_loops(const Function& function) {
  std::vector<Location> loops;
  add_outermost_loops(function, RegionId::body, loops);
  return loops;
}

Function report_cut_loops(const Function& function) { return CutLoopReporter(function).run(); }

}  // namespace kiln::ir
