#include "ir/analysis/interior.hpp"

#include <algorithm>

#include "ir/analysis/cost.hpp"
#include "ir/analysis/cube_ranges.hpp"
#include "ir/analysis/structure.hpp"

namespace kiln::ir {
namespace {

constexpr std::size_t kMaxNodes = 4096;
constexpr int kMaxConditionDepth = 8;

// Work is in simple instructions. A loop is taken to make `kTrips`.
constexpr double kTrips = 16;
constexpr double kWorkPerTest = 4;
constexpr double kLeastShareSaved = 0.04;

// What to assume is a guess, since a wrong one only sends cubes to the general kernel. But it should fail in few, so it
// is about values that travel with the cube, or about accesses that every unit makes.
class Assumptions {
 public:
  Assumptions(const Function& function, InteriorScope scope, InteriorFacts& facts)
      : function_(&function),
        facts_(&facts),
        structure_(function),
        out_(facts.test),
        ranges_(function, out_),
        all_hold_(out_, out_.boolean(true)) {
    if (scope == InteriorScope::box) ranges_.span_a_box();
    visit(RegionId::body, {.skipped = !all_hold_});
    const ResourceId answer = out_.declare({.space = Space::shared, .type = kBool, .length = 1});
    out_.access(Op::store, answer, {out_.constant(kU32, 0), all_hold_.id()});
    out_.emit(Op::return_);
  }

  [[nodiscard]] bool pay() const { return facts_->saved_work > kLeastShareSaved * work_; }

 private:
  struct Context {
    Expr skipped;            // The whole cube passes this place by.
    bool sheltered = false;  // Some units may.
    double weight = 1;
  };

  void visit(RegionId region, Context context) {
    for (const Id id : (*function_)[region].nodes) {
      const Node& node = (*function_)[id];
      weight_ = context.weight;
      work_ += weight_ * cost(*function_, node);
      if (is_pure(node.op)) {
        visit_value(id, node);
      } else if (is_access(node.op)) {
        assume_in_bounds(id, node, context);
      } else if (node.op == Op::if_) {
        visit_if(node, context);
      } else if (is_loop(node.op)) {
        visit_loop(id, node, context);
      }
    }
  }

  void visit_value(Id id, const Node& node) {
    ranges_.define(id);
    if (node.op == Op::eq || node.op == Op::ne) expect(id, node.op == Op::ne);
    if (node.op == Op::select && ranges_[id]) visit_select(id, node);
    if ((node.op != Op::min && node.op != Op::max) || !is_edge_test(id, node)) return;
    const bool first_moves = !range(node.operands[0]).is_still;
    const Id winner = node.operands[first_moves ? 0 : 1];
    const bool reversed = first_moves != (node.op == Op::min);
    if (!range(node.operands[first_moves ? 1 : 0]).is_still || holds_only_at_the_start(node, reversed)) return;
    require(always_less(node, reversed, false));
    facts_->winners[id] = winner;
    ranges_.define_as(id, winner);
  }

  // A select such as `x < 0 ? -x : x` mirrors or wraps an index at the edge, and elsewhere leaves it as it is.
  void visit_select(Id id, const Node& node) {
    const Id condition = node.operands[0];
    const Node& test = (*function_)[condition];
    for (std::size_t arm = 1; arm < 3 && (test.op == Op::lt || test.op == Op::le); ++arm) {
      const Id value = node.operands[arm];
      const Id other = node.operands[3 - arm];
      if (std::ranges::count(test.operands, value) == 1 && travels(value) && travels(other))
        expect(condition, arm == 1);
    }
    if (const std::optional<bool> outcome = facts_->outcomes[condition])
      ranges_.define_as(id, node.operands[*outcome ? 1 : 2]);
  }

  void visit_if(const Node& node, Context& context) {
    const Id condition = node.operands[0];
    const std::array yields{yields_at_end(node.regions[0]), yields_at_end(node.regions[1])};
    const std::optional<Expr> uniform = ranges_.still(condition);
    const bool first_is_usual = yields[0] != yields[1] ? yields[0] : size(node.regions[0]) >= size(node.regions[1]);
    const bool settled = uniform || expect(condition, first_is_usual);
    std::array arms{context, context};
    for (std::size_t arm = 0; arm < 2; ++arm) {
      if (uniform) arms[arm].skipped = context.skipped | (arm == 0 ? !*uniform : *uniform);
      arms[arm].sheltered |= !settled;
      visit(node.regions[arm], arms[arm]);
    }
    if (yields[0] != yields[1]) context = arms[yields[0] ? 0 : 1];
  }

  void visit_loop(Id id, const Node& node, Context context) {
    context.weight *= kTrips;
    if (node.op == Op::for_) {
      const ForLoop loop(*function_, node);
      work_ += context.weight * kWorkPerTest;
      ranges_.define_counter(loop);
      expect_no_overflow(id, loop);
    }
    visit(node.regions[0], context);
  }

  void expect_no_overflow(Id id, const ForLoop& loop) {
    const Bits step = loop.constant_step.value_or(0);
    if (!ranges_[loop.counter] || !loop.may_overflow() || step == 0) return;
    require(ends_of(range(loop.counter), loop.type).high <= loop.type.all_ones() - step);
    facts_->never_overflows[id] = true;
  }

  void assume_in_bounds(Id id, const Node& access, const Context& context) {
    if (access.guard() == Id::none) return;
    const Node& guard = (*function_)[access.guard()];
    const Id inside = guard.op == Op::bit_and ? guard.operands[1] : access.guard();
    const Node& test = (*function_)[inside];
    if (test.op != Op::lt || facts_->outcomes[inside] == true) return;
    const std::optional<CubeRange>& index = ranges_[test.operands[0]];
    if (!index || !ranges_.still(test.operands[1])) return;
    if ((context.sheltered || inside != access.guard()) && (!index->travels || index->sweeps)) return;
    const Expr is_inside = always_less(test, false, true);
    if (ranges_.constant(is_inside) == 0 || holds_only_at_the_start(test, false)) return;
    require(context.skipped | is_inside);
    facts_->needless_guards[id] = inside;
  }

  // Assumes as much as it can of that outcome, and says whether that is all of it.
  bool expect(Id condition, bool outcome, int depth = kMaxConditionDepth) {
    const Node& node = (*function_)[condition];
    if (const std::optional<bool> known = facts_->outcomes[condition]) return *known == outcome;
    if (depth == 0 || node.type != kBool) return false;
    if (node.op == Op::bit_not) return expect(node.operands[0], !outcome, depth - 1);
    if (node.op == (outcome ? Op::bit_and : Op::bit_or)) {
      const bool first = expect(node.operands[0], outcome, depth - 1);
      return expect(node.operands[1], outcome, depth - 1) && first;
    }
    if (info(node.op).form != Form::compare || !is_edge_test(condition, node)) return false;
    if (node.op == Op::lt || node.op == Op::le) {
      if (holds_only_at_the_start(node, !outcome)) return false;
      require(always_less(node, !outcome, outcome == (node.op == Op::lt)));
    } else {
      const Expr below = always_less(node, false, true);
      require(below | always_less(node, true, true));
    }
    facts_->outcomes[condition] = outcome;
    return true;
  }

  // One side moves within the cube and travels with it, and the other stays behind.
  [[nodiscard]] bool is_edge_test(Id id, const Node& node) const {
    const Id a = node.operands[0];
    const Id b = node.operands[1];
    if (!ranges_[a] || !ranges_[b] || ranges_.still(id) || travels(a) == travels(b)) return false;
    return !range(travels(a) ? b : a).sweeps;  // As `j` does past `i` in `j != i`.
  }

  // Whether the lesser side travels, and the greater is a constant that it passes within a few cubes.
  [[nodiscard]] bool holds_only_at_the_start(const Node& node, bool reversed) {
    constexpr Bits kFewCubes = 4;
    const CubeRange& lesser = range(node.operands[reversed ? 1 : 0]);
    const std::optional<Bits> limit = function_->constant(node.operands[reversed ? 0 : 1]);
    const std::optional<Bits> span = ranges_.constant(lesser.span);
    return lesser.travels && limit && span && *limit / kFewCubes <= *span;
  }

  [[nodiscard]] bool travels(Id value) const { return range(value).travels; }
  [[nodiscard]] const CubeRange& range(Id value) const {
    const std::optional<CubeRange>& found = ranges_[value];
    if (!found) support::internal_error("an integer has no range in its cube");
    return *found;
  }

  // Of a node's first operand and its second, or the reverse.
  [[nodiscard]] Expr always_less(const Node& node, bool reversed, bool strictly) const {
    const Type type = (*function_)[node.operands[0]].type;
    const Expr high = ends_of(range(node.operands[reversed ? 1 : 0]), type).high;
    return apply(strictly ? Op::lt : Op::le, high, ends_of(range(node.operands[reversed ? 0 : 1]), type).low);
  }

  void require(Expr condition) {
    all_hold_ = all_hold_ & condition;
    facts_->saved_work += weight_ * kWorkPerTest;
  }

  [[nodiscard]] bool yields_at_end(RegionId arm) const { return function_->terminator(arm).op == Op::yield; }
  [[nodiscard]] std::uint32_t size(RegionId arm) const {
    return structure_.position((*function_)[arm].nodes.back()) - structure_.position((*function_)[arm].nodes.front());
  }

  const Function* function_;
  InteriorFacts* facts_;
  Structure structure_;
  Builder out_;
  CubeRanges ranges_;
  Expr all_hold_;
  double weight_ = 1;
  double work_ = 0;
};

}  // namespace

std::optional<InteriorFacts> find_interior(const Function& function, InteriorScope scope) {
  if (function.nodes.size() > kMaxNodes) return {};
  InteriorFacts facts{.test = Function(static_cast<const Header&>(function)),
                      .outcomes = NodeTable<std::optional<bool>>(function.nodes.size()),
                      .winners = NodeTable<Id>(function.nodes.size(), Id::none),
                      .needless_guards = NodeTable<Id>(function.nodes.size(), Id::none),
                      .never_overflows = NodeTable<bool>(function.nodes.size())};
  if (!Assumptions(function, scope, facts).pay()) return {};
  return facts;
}

void InteriorWriter::visit(Id id, const Node& node) {
  if (!is_inside_) {
    copy(id, node);
  } else if (const std::optional<bool> outcome = facts_->outcomes[id]) {
    map(id, out().boolean(*outcome));
  } else if (const Id winner = facts_->winners[id]; winner != Id::none) {
    map(id, mapped(winner));
  } else if (const Id needless = facts_->needless_guards[id]; needless != Id::none) {
    Ids operands = mapped(node.operands);
    operands.back() = needless == node.guard() ? out().boolean(true) : mapped(source()[node.guard()].operands[0]);
    map(id, out().access(node.op, node.resource(), std::move(operands)));
  } else {
    copy(id, node);
    if (facts_->never_overflows[id]) drop_overflow_test(target()[mapped(id)]);
  }
}

}  // namespace kiln::ir
