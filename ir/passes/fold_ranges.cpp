#include "ir/passes/fold_ranges.hpp"

#include <array>
#include <set>
#include <tuple>

#include "ir/analysis/interval.hpp"
#include "ir/analysis/structure.hpp"
#include "ir/rewriter.hpp"

namespace kiln::ir {
namespace {

// How far back through operands a query looks for what a later branch has taught.
constexpr int kLookBack = 2;
constexpr int kMaxConditionDepth = 6;

bool is_integral(Type type) { return type.is_integer() || type.is_bool(); }

// What is known of the integers at one point of a function. Branches add to it, and leaving a region takes that back.
class Knowledge {
 public:
  struct Mark {
    std::size_t intervals;
    std::size_t orders;
  };

  explicit Knowledge(const Function& function) : function_(&function), intervals_(function.nodes.size()) {}

  void define(Id id, Interval interval) { intervals_[id] = interval; }

  [[nodiscard]] Interval compute(const Node& node, int look_back) const {
    // No rule looks at a node with more operands than an elementwise one.
    std::array<Interval, kMaxElementwiseOperands> operands;
    if (!is_pure(node.op) || node.operands.size() > operands.size()) return Interval::of(node.type);
    for (std::size_t index = 0; index < node.operands.size(); ++index) {
      operands[index] = interval(node.operands[index], look_back);
    }
    return interval_of(*function_, node, operands);
  }

  [[nodiscard]] Interval interval(Id id, int look_back = kLookBack) const {
    const Node& node = (*function_)[id];
    if (look_back == 0 || !is_integral(node.type)) return intervals_[id];
    return intervals_[id].meet(compute(node, look_back - 1));
  }

  // Whether a < b, or a <= b if not `strictly`, is sure to hold.
  [[nodiscard]] bool is_less(Id a, Id b, bool strictly) const {
    return interval(a).high + (strictly ? 1 : 0) <= interval(b).low || orders_.contains({a, b, true}) ||
           orders_.contains({a, b, strictly});
  }

  void assume(Id condition, bool holds, int depth = kMaxConditionDepth) {
    const Node& node = (*function_)[condition];
    narrow(condition, Interval::of(kBool, holds ? 1 : 0));
    if (depth == 0) return;
    if (node.op == Op::bit_not || node.op == (holds ? Op::bit_and : Op::bit_or)) {
      for (const Id operand : node.operands) assume(operand, holds != (node.op == Op::bit_not), depth - 1);
    }
    if (info(node.op).form != Form::compare || !(*function_)[node.operands[0]].type.is_integer()) return;
    const Id a = node.operands[0];
    const Id b = node.operands[1];
    if (node.op == Op::lt || node.op == Op::le) {
      order(holds ? a : b, holds ? b : a, holds == (node.op == Op::lt));
    } else if (holds == (node.op == Op::eq)) {
      order(a, b, false);
      order(b, a, false);
    } else if (is_less(b, a, false)) {
      order(b, a, true);
    }
  }

  void order(Id lesser, Id greater, bool strictly) {
    const Interval low = interval(lesser);
    const Interval high = interval(greater);
    const int gap = strictly ? 1 : 0;
    narrow(lesser, {low.low, high.high - gap});
    narrow(greater, {low.low + gap, high.high});
    if (orders_.emplace(lesser, greater, strictly).second) order_log_.emplace_back(lesser, greater, strictly);
  }

  [[nodiscard]] Mark mark() const { return {interval_log_.size(), order_log_.size()}; }

  void forget_since(Mark mark) {
    for (; interval_log_.size() > mark.intervals; interval_log_.pop_back()) {
      intervals_[interval_log_.back().first] = interval_log_.back().second;
    }
    for (; order_log_.size() > mark.orders; order_log_.pop_back()) orders_.erase(order_log_.back());
  }

 private:
  using Order = std::tuple<Id, Id, bool>;

  void narrow(Id id, Interval bound) {
    interval_log_.emplace_back(id, intervals_[id]);
    intervals_[id] = intervals_[id].meet(bound);
  }

  const Function* function_;
  NodeTable<Interval> intervals_;
  std::set<Order> orders_;
  std::vector<std::pair<Id, Interval>> interval_log_;
  std::vector<Order> order_log_;
};

class RangeFolder : public Rewriter {
 public:
  explicit RangeFolder(const Function& function)
      : Rewriter(function), structure_(function), known_(function), incoming_(function.nodes.size()) {}

 private:
  void visit(Id id, const Node& node) override {
    if (has_regions(node.op)) {
      visit_construct(id, node);
    } else if (is_access(node.op) && is_past_the_end(node)) {
      Ids operands = mapped(std::span(node.operands).first(arity(node.op)));
      operands.push_back(out().boolean(false));
      map(id, out().access(node.op, node.resource(), std::move(operands)));
    } else if (is_access(node.op) && node.guard() != Id::none) {
      Ids operands = mapped(node.operands);
      operands.back() = condition(node.guard());
      map(id, out().access(node.op, node.resource(), std::move(operands)));
    } else if (const Id folded = is_integral(node.type) ? fold(node) : Id::none; folded != Id::none) {
      map(id, folded);
    } else {
      copy(id, node);
    }
    if (is_integral(node.type)) known_.define(id, known_.compute(node, 0));
    if (node.op == Op::yield || node.op == Op::break_) note_exit(id, node);
  }

  // A sound unchecked kernel may hold such an access in code that it never runs. A driver's compiler would take it for
  // undefined behaviour, and Intel's for OpenCL then miscompiles the code around it.
  [[nodiscard]] bool is_past_the_end(const Node& access) const {
    const Resource& array = source()[access.resource()];
    return !array.is_parameter() && known_.interval(access.operands[0]).low >= array.length;
  }

  void note_exit(Id id, const Node& node) {
    for (const Id result : structure_.receivers(id)) {
      const Interval value = known_.interval(node.operands[structure_.slot(result)], 0);
      incoming_[result] = value.join(incoming_[result].value_or(value));
    }
  }

  void visit_construct(Id id, const Node& node) {
    const bool is_branch = node.op == Op::if_;
    const Id owner = out().add_like(node, is_branch ? Ids{condition(node.operands[0])} : mapped(node.operands));
    if (!is_branch) define_arguments(node, owner);
    for (std::size_t index = 0; index < node.regions.size(); ++index) {
      const Knowledge::Mark mark = known_.mark();
      if (is_branch) known_.assume(node.operands[0], index == 0);
      if (node.op == Op::for_) enter_count({source(), node}, target()[owner]);
      visit_into(node.regions[index], target()[owner].regions[index]);
      known_.forget_since(mark);
    }
    for (const Id result : node.results) {
      map(result, out().add_result(owner, source()[result].type));
      known_.define(result, incoming_[result].value_or(Interval::of(source()[result].type)));
    }
    if (is_branch && structure_.exits(id).size() == 1) {
      known_.assume(node.operands[0], source().terminator(node.regions[0]).op == Op::yield);
    }
  }

  // A condition may have been computed before the branches that decide it.
  Id condition(Id value, int depth = kMaxConditionDepth) {
    const Node& node = source()[value];
    const Interval interval = known_.interval(value);
    if (interval.low == interval.high) return out().boolean(interval.low != 0);
    if (node.op == Op::bit_and && depth > 0) {
      const Ids parts{condition(node.operands[0], depth - 1), condition(node.operands[1], depth - 1)};
      if (parts != mapped(node.operands)) return out().emit(Op::bit_and, parts);
    }
    const Id folded = info(node.op).form == Form::compare ? fold(node) : Id::none;
    return folded != Id::none ? folded : mapped(value);
  }

  void define_arguments(const Node& loop, Id copied) {
    map(source().arguments(loop), target().arguments(target()[copied]));
    for (const Id argument : carried_arguments(source(), loop)) {
      const Type type = source()[argument].type;
      const Id next = structure_.only_source(argument);
      const bool shrinks = type.is_unsigned() && next != Id::none &&
                           (source()[next].op == Op::shr || source()[next].op == Op::div) &&
                           source()[next].operands[0] == argument;
      const Interval initial = known_.interval(loop.operands[structure_.slot(argument)]);
      known_.define(argument, shrinks ? Interval{0, initial.high} : Interval::of(type));
      if (loop.op == Op::for_) incoming_[loop.results[structure_.slot(argument)]] = known_.interval(argument);
    }
  }

  // Learns where the counter lies within the body, and makes the `copied` loop as cheap as its bounds allow.
  void enter_count(ForLoop loop, Node& copied) {
    const Interval all = Interval::of(loop.type);
    const Interval begin = known_.interval(loop.begin);
    const Interval end = known_.interval(loop.end);
    const Interval step = known_.interval(loop.step);
    known_.define(loop.counter, all);
    if (loop.direction == Direction::by_sign && step.low < 0) return;

    const bool goes_up = loop.direction != Direction::down;
    const bool has_room =
        step.low >= 0 && (goes_up ? end.high - 1 + step.high <= all.high : end.low + 1 - step.high >= all.low);
    if (has_room || !loop.is_wrapping)
      known_.define(loop.counter, goes_up ? Interval{begin.low, all.high} : Interval{all.low, begin.high});
    known_.order(goes_up ? loop.counter : loop.end, goes_up ? loop.end : loop.counter, true);

    loop.direction = goes_up ? Direction::up : Direction::down;
    copied.immediate = loop.packed();
    if (has_room && step.low > 0 && loop.may_overflow()) drop_overflow_test(copied);
  }

  Id fold(const Node& node) {
    if (!is_elementwise(node.op) || !source()[node.operands.back()].type.is_integer()) return Id::none;
    if (node.operands.size() != 2) return Id::none;
    const Id a = node.operands[0];
    const Id b = node.operands[1];
    switch (node.op) {
      case Op::lt:
      case Op::le:
        if (known_.is_less(a, b, node.op == Op::lt)) return decide(node, true);
        return known_.is_less(b, a, node.op == Op::le) ? decide(node, false) : Id::none;
      case Op::eq:
      case Op::ne:
        return known_.is_less(a, b, true) || known_.is_less(b, a, true) ? decide(node, node.op == Op::ne) : Id::none;
      case Op::min:
      case Op::max:
        if (known_.is_less(a, b, false)) return mapped(node.op == Op::min ? a : b);
        return known_.is_less(b, a, false) ? mapped(node.op == Op::min ? b : a) : Id::none;
      case Op::div:
      case Op::rem: return fold_division(node, a, b);
      default: return Id::none;
    }
  }

  Id fold_division(const Node& node, Id a, Id b) {
    if (known_.interval(a).low < 0 || known_.interval(b).low < 0) return Id::none;
    if (known_.is_less(a, b, true)) return node.op == Op::rem ? mapped(a) : out().constant(node.type, 0);
    if (!node.type.is_signed()) return Id::none;
    const Scalar as_unsigned = node.type.as_unsigned().scalar;  // Cheaper on every target.
    const Id value = out().emit(node.op, {out().cast(mapped(a), as_unsigned), out().cast(mapped(b), as_unsigned)});
    return out().cast(value, node.type.scalar);
  }

  Id decide(const Node& comparison, bool holds) { return out().constant(comparison.type, holds ? 1 : 0); }

  Structure structure_;
  Knowledge known_;
  NodeTable<std::optional<Interval>> incoming_;
};

}  // namespace

Function fold_ranges(const Function& function) { return RangeFolder(function).run(); }

}  // namespace kiln::ir
