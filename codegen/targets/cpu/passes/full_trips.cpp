#include "codegen/targets/cpu/passes/full_trips.hpp"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "codegen/targets/cpu/passes/shaped_rewriter.hpp"
#include "ir/analysis/cube_ranges.hpp"
#include "ir/analysis/uniformity.hpp"

namespace kiln::codegen::cpu {
namespace {

using ir::Expr;
using ir::Id;
using ir::Op;

constexpr std::uint32_t kMaxSplitLoopSize = 512;
constexpr int kMaxRangeDepth = 10;

class TripSplitter : public ShapedRewriter {
 public:
  TripSplitter(const ir::Function& function, const Tiling& tiling)
      : ShapedRewriter(function, tiling), uniformity_(function, structure()), ranges_(function, out()) {}

 private:
  // A comparison that the first loop assumes: its `moving` side stays below its other side.
  struct Assumption {
    Id test;
    std::size_t moving;

    [[nodiscard]] bool outcome() const { return moving == 0; }
  };

  void visit(Id id, const ir::Node& node) override {
    if (const auto assumed = outcomes_.find(id); assumed != outcomes_.end()) {
      map(id, out().boolean(assumed->second));
    } else if (const auto arm = node.op == Op::if_ ? outcomes_.find(node.operands[0]) : outcomes_.end();
               arm != outcomes_.end()) {
      const ir::Ids values = visit_in_place(node.regions[arm->second ? 0 : 1]);
      if (!ended()) map(node.results, values);
    } else if (node.op == Op::continue_ && next_counts_.contains(structure().target(id))) {
      ir::Ids next = mapped(node.operands);
      next.push_back(next_counts_.at(structure().target(id)));
      out().emit(Op::continue_, std::move(next));
    } else if (node.op != Op::for_ || is_in_rest_ || !split(id, node)) {
      copy(id, node);
    }
  }

  // Whether `value` is a pure function of the loop's counter and of what is defined outside the loop. Sets `sweeps` if
  // it uses the counter.
  bool follows_counter(Id loop, Id value, bool& sweeps, int depth = kMaxRangeDepth) const {
    if (structure().is_outside(loop, value)) return true;
    const ir::Node& node = source()[value];
    if (node.op == Op::counter && structure().parent(value) == loop) return sweeps = true;
    return depth > 0 && is_pure(node.op) && info(node.op).form != ir::Form::bound && !shape(value).varying &&
           std::ranges::all_of(node.operands, [&](Id part) { return follows_counter(loop, part, sweeps, depth - 1); });
  }

  // Sets `has_branch` if the body branches on one of them.
  std::vector<Assumption> find_assumptions(Id loop, bool& has_branch) const {
    std::vector<Assumption> found;
    std::unordered_set<Id> tests;
    walk(source(), source()[loop].regions[0], [&](Id id, const ir::Node& node) {
      has_branch |= node.op == Op::if_ && tests.contains(node.operands[0]);
      if ((node.op != Op::lt && node.op != Op::le) || shape(id).is_uniform()) return;
      const std::size_t moving = shape(node.operands[0]).is_uniform() ? 1 : 0;
      const Id bound = node.operands[1 - moving];
      // A constant below the moving side, as in `x + dx >= 0`, is more likely a start than an end.
      if (!shape(node.operands[moving]).is_affine() || !shape(bound).is_uniform() ||
          !structure().is_outside(loop, bound) || (moving == 1 && source().constant(bound)))
        return;
      bool sweeps = false;
      if (!follows_counter(loop, node.operands[moving], sweeps) || !sweeps) return;
      found.push_back({id, moving});
      tests.insert(id);
    });
    return found;
  }

  // Whether no trip of the first loop can take this `break`.
  [[nodiscard]] bool is_ruled_out(Id jump, const std::vector<Assumption>& assumptions) const {
    const ir::Node& branch = source()[structure().parent(jump)];
    return branch.op == Op::if_ && std::ranges::any_of(assumptions, [&](const Assumption& assumption) {
             return assumption.test == branch.operands[0] &&
                    source()[branch.regions[assumption.outcome() ? 1 : 0]].nodes.back() == jump;
           });
  }

  // Emits the range that an integer has in the cube. If it depends on something that is only uniform in the plane, the
  // range is the plane's, and `is_of_cube_` is cleared. Either way the range holds the unit's own value.
  std::optional<ir::CubeRange> range_of(Id loop, Id value, int depth = kMaxRangeDepth) {
    if (!ranged_.insert(value).second) return ranges_[value];
    const ir::Node& node = source()[value];
    const bool is_given = structure().is_outside(loop, value) && shape(value).is_uniform();
    ranges_.define_range(value, {});
    if (!node.type.is_integer() || node.type.is_line()) return {};
    if (is_given && (shape(value).level == ir::Level::cube || tiling().planes() == 1)) {
      ranges_.define_still(value, value_of(value));
      is_of_cube_ &= uniformity_.values[value] == ir::Level::cube;
      return ranges_[value];
    }
    if (depth > 0 && is_pure(node.op)) {
      for (const Id operand : node.operands) range_of(loop, operand, depth - 1);
      ranges_.define(value);
    }
    if (!ranges_[value] && is_given) {
      ranges_.define_still(value, value_of(value));
      is_of_cube_ = false;
    }
    return ranges_[value];
  }

  bool split(Id id, const ir::Node& node) {
    const ir::ForLoop loop(source(), node);
    if (loop.direction == ir::Direction::down || size(id) > kMaxSplitLoopSize || shape(loop.begin).varying ||
        !shape(loop.end).is_uniform() || shape(loop.step).level != ir::Level::cube ||
        holds_any(source(), id, [](const ir::Node& inner) { return inner.op == Op::sync_cube; }))
      return false;
    bool has_branch = false;
    const std::vector<Assumption> assumptions = find_assumptions(id, has_branch);
    const bool is_innermost = !holds_any(source(), id, [](const ir::Node& inner) { return is_loop(inner.op); });
    if ((shape(loop.begin).is_uniform() && !has_branch && (assumptions.empty() || !is_innermost)) ||
        !std::ranges::all_of(structure().exits(id), [&](Id jump) { return is_ruled_out(jump, assumptions); }))
      return false;

    ranged_.clear();
    is_of_cube_ = next_counts_.empty() && uniformity_.reach[id].level == ir::Level::cube &&
                  uniformity_.values[loop.step] == ir::Level::cube;
    const std::optional<ir::CubeRange> begin = range_of(id, loop.begin);
    const std::optional<ir::CubeRange> end = range_of(id, loop.end);
    if (!begin || !end || !can_test(id, loop, *begin, assumptions)) return false;

    ir::Ids rest = add_full_trips(id, *begin, *end, assumptions);
    const Expr done(out(), rest.back());
    rest.pop_back();
    is_in_rest_ = true;
    copy_rest(id, std::move(rest), (value_of(loop.begin) + cast(done, loop.type.scalar)).id());
    is_in_rest_ = false;
    return true;
  }

  // The counter keeps only the span of its begin. More operations have a range if an operand is known to be still, so
  // the trial and the loop itself must describe the counter alike.
  void define_counter(const ir::ForLoop& loop, const ir::CubeRange& begin, Expr base) {
    ranged_.insert(loop.counter);
    ranges_.define_range(loop.counter, ir::CubeRange{base, begin.span});
  }

  // A trial, whose nodes are left for the next sweep of dead code.
  bool can_test(Id id, const ir::ForLoop& loop, const ir::CubeRange& begin,
                const std::vector<Assumption>& assumptions) {
    const std::unordered_set<Id> before = ranged_;
    define_counter(loop, begin, begin.base);
    const bool has_ranges = std::ranges::all_of(assumptions, [&](const Assumption& assumption) {
      const ir::Ids& sides = source()[assumption.test].operands;
      return range_of(id, sides[0]) && range_of(id, sides[1]);
    });
    ranged_ = before;
    return has_ranges;
  }

  // How far the count may move from its begin while every unit makes the trip, and none overflows when it steps.
  Expr full_distance(const ir::ForLoop& loop, const ir::CubeRange& begin, const ir::CubeRange& end) {
    const Expr step = value_of(loop.step);
    const Expr limit = min(ends_of(end, loop.type).low, -cast(step, loop.type.as_unsigned().scalar));
    return select(step > 0, apply(Op::saturating_sub, limit, ends_of(begin, loop.type).high), 0);
  }

  // Returns the values that the loop carries, and then how far it has counted.
  ir::Ids add_full_trips(Id id, const ir::CubeRange& begin, const ir::CubeRange& end,
                         const std::vector<Assumption>& assumptions) {
    const ir::Node& node = source()[id];
    const ir::ForLoop loop(source(), node);
    const ir::Type word = loop.type.as_unsigned();
    const Id zero = out().constant(word, 0);
    const Expr step = cast(value_of(loop.step), word.scalar);
    ir::Ids initial = mapped(loop.initial);
    initial.push_back(zero);
    const Id full = out().add_for(initial, zero, full_distance(loop, begin, end).id(), step.id(),
                                  {.is_wrapping = true, .unroll = loop.unroll});
    out().enter(target()[full].regions[0]);
    ir::Ids carried = target().arguments(target()[full]);
    const Expr moved(out(), carried.back());
    carried.pop_back();
    map(loop.arguments, carried);
    map(loop.counter, (value_of(loop.begin) + cast(moved, loop.type.scalar)).id());
    define_counter(loop, begin, begin.base + moved);
    if (!assumptions.empty()) out().jump_if((!all_hold(id, assumptions)).id(), Op::break_, carried);
    if (is_of_cube_ && steps_side_by_side(id, loop)) out().emit(Op::sync_cube);

    next_counts_[id] = (moved + step).id();
    for (const Assumption& assumption : assumptions) outcomes_[assumption.test] = assumption.outcome();
    visit_region(node.regions[0]);
    for (const Assumption& assumption : assumptions) outcomes_.erase(assumption.test);
    next_counts_.erase(id);
    out().leave();

    ir::Ids results;
    for (const Id value : carried) results.push_back(out().add_result(full, out().type(value)));
    return results;
  }

  Expr all_hold(Id loop, const std::vector<Assumption>& assumptions) {
    Expr all(out(), out().boolean(true));
    for (const Assumption& assumption : assumptions) {
      const ir::Node& test = source()[assumption.test];
      const auto ends = [&](std::size_t side) {
        return ends_of(range_of(loop, test.operands[side]).value(), source()[test.operands[side]].type);
      };
      const Expr high = ends(assumption.moving).high;
      const bool is_strict = assumption.outcome() == (test.op == Op::lt);
      all = all & apply(is_strict ? Op::lt : Op::le, high, ends(1 - assumption.moving).low);
    }
    return all;
  }

  // Whether a trip is a short piece of work on consecutive elements, and the next trip is far from it in memory.
  [[nodiscard]] bool steps_side_by_side(Id id, const ir::ForLoop& loop) const {
    const bool is_far = loop.constant_step.value_or(UINT64_MAX) > tiling().row_length;
    const bool stays_together =
        has_whole_trips(source(), structure(), id) &&
        !holds_any(source(), id, [](const ir::Node& inner) { return is_loop(inner.op) || inner.op == Op::return_; });
    return can_add_barrier() && is_far && stays_together && shape(loop.begin).stride == 1;
  }

  ir::Uniformity uniformity_;
  ir::CubeRanges ranges_;
  std::unordered_set<Id> ranged_;  // The values whose ranges have been emitted for the loop that is being split.
  bool is_of_cube_ = false;        // The whole cube reaches that loop, and agrees on those ranges.
  bool is_in_rest_ = false;
  std::unordered_map<Id, bool> outcomes_;
  std::unordered_map<Id, Id> next_counts_;  // By loop, while its first copy is being written.
};

}  // namespace

ir::Function split_full_trips(const ir::Function& function, const Tiling& tiling) {
  return contains(function, Op::for_) ? TripSplitter(function, tiling).run() : function;
}

}  // namespace kiln::codegen::cpu
