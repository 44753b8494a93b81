#include "ir/passes/expand_for_loops.hpp"

#include <algorithm>
#include <array>
#include <unordered_map>

#include "ir/analysis/structure.hpp"
#include "ir/expr.hpp"
#include "ir/rewriter.hpp"

namespace kiln::ir {
namespace {

// The arithmetic of one loop's count. What does not change from trip to trip is emitted on construction.
class Count {
 public:
  Count(Builder& out, const ForLoop& loop, Id end, Id step)
      : direction_(loop.direction), end_(out, end), step_(out, step) {
    if (direction_ == Direction::by_sign) is_negative_ = (step_ < 0).id();
    if (!loop.may_overflow()) return;
    if (loop.constant_step && direction_ != Direction::by_sign) {
      const Bits bits = direction_ == Direction::up ? greatest_bits(loop.type) - *loop.constant_step
                                                    : least_bits(loop.type) + *loop.constant_step;
      last_safe_ = out.constant(loop.type, bits);
      return;
    }
    const auto limit = [&](Bits bits) { return Expr(out, out.constant(loop.type, bits)); };
    const Expr extreme =
        choose([&] { return limit(greatest_bits(loop.type)); }, [&] { return limit(least_bits(loop.type)); });
    last_safe_ = (direction_ == Direction::down ? extreme + step_ : extreme - step_).id();
  }

  [[nodiscard]] Expr stepped(Expr count) const { return direction_ == Direction::down ? count - step_ : count + step_; }

  [[nodiscard]] Expr is_done(Expr count) const {
    return choose([&] { return end_ <= count; }, [&] { return count <= end_; });
  }

  [[nodiscard]] Expr would_overflow(Expr count) const {
    const Expr last_safe(count.builder(), last_safe_);
    return choose([&] { return last_safe < count; }, [&] { return count < last_safe; });
  }

  // Holds the count back, so that its step ends at the type's limit.
  [[nodiscard]] Expr held(Expr count) const {
    const Expr last_safe(count.builder(), last_safe_);
    return choose([&] { return min(count, last_safe); }, [&] { return max(count, last_safe); });
  }

 private:
  template <class Up, class Down>
  [[nodiscard]] Expr choose(const Up& going_up, const Down& going_down) const {
    if (direction_ != Direction::by_sign) return direction_ == Direction::up ? going_up() : going_down();
    const Expr upward = going_up();
    return select(Expr(end_.builder(), is_negative_), going_down(), upward);
  }

  Direction direction_;
  Expr end_;
  Expr step_;
  Id is_negative_ = Id::none;
  Id last_safe_ = Id::none;  // The last count to which the step can be added.
};

class ForExpander : public Rewriter {
 public:
  ForExpander(const Function& function, Counting counting, const std::function<bool(Id)>& is_chosen)
      : Rewriter(function),
        structure_(function),
        uses_(count_uses(function)),
        counting_(counting),
        is_chosen_(&is_chosen) {}

 private:
  void visit(Id id, const Node& node) override {
    const auto open = next_counts_.find(structure_.target(id));
    if (node.op == Op::for_ && (*is_chosen_)(id)) {
      expand(id, node);
    } else if (open == next_counts_.end()) {
      copy(id, node);
    } else if (node.op == Op::break_) {
      out().emit(Op::break_, used_results(source()[open->first], node.operands));
    } else {
      Ids next = open->second();
      for (const Id value : node.operands) next.push_back(mapped(value));
      out().emit(Op::continue_, std::move(next));
    }
  }

  void expand(Id id, const Node& node) {
    const ForLoop loop(source(), node);
    const bool is_flagged = loop.may_overflow() && counting_ != Counting::saturated;
    const bool is_from_zero = counting_ == Counting::flagged_from_zero;
    const Expr begin(out(), mapped(loop.begin));
    Expr end(out(), mapped(loop.end));
    const Expr step(out(), mapped(loop.step));
    // A step of zero must make no trips.
    const bool may_stand = !loop.is_wrapping && loop.constant_step.value_or(0) == 0;
    if (may_stand && !is_flagged) end = select(step == 0, begin, end);
    const Count count(out(), loop, end.id(), step.id());

    Ids initial{is_from_zero ? out().constant(loop.type, 0) : begin.id()};
    if (is_flagged) initial.push_back(may_stand ? (step == 0).id() : out().boolean(false));
    const std::size_t own_slots = initial.size();
    for (const Id value : loop.initial) initial.push_back(mapped(value));
    const Id expanded = out().add_loop(std::move(initial), loop.unroll);
    const Ids arguments = target().arguments(target()[expanded]);
    map(loop.arguments, std::span(arguments).subspan(own_slots));

    out().enter(target()[expanded].regions[0]);
    const Expr carried(out(), arguments[0]);
    const Expr counter = is_from_zero ? begin + carried : carried;
    map(loop.counter, counter.id());
    for (const Id argument : loop.arguments) {
      if (repeats_counter(loop, argument)) map(argument, counter.id());
    }
    out().jump_if(count.is_done(counter).id(), Op::break_, used_results(node, loop.arguments));
    if (is_flagged) out().jump_if(arguments[1], Op::break_, used_results(node, loop.arguments));
    if (loop.may_overflow() && !is_flagged) {
      // Computed at the end of the trip, the next count needs no register of its own.
      next_counts_[id] = [&] { return Ids{count.stepped(count.held(counter)).id()}; };
    } else {
      Ids next{count.stepped(carried).id()};
      if (is_flagged) next.push_back(count.would_overflow(counter).id());
      next_counts_[id] = [next] { return next; };
    }
    visit_region(node.regions[0]);
    next_counts_.erase(id);
    out().leave();

    for (const Id result : node.results) {
      if (uses_[result] != 0) map(result, out().add_result(expanded, source()[result].type));
    }
  }

  // A `for` needs such an argument to give its last count as a result, but a `loop` can give the counter itself.
  [[nodiscard]] bool repeats_counter(const ForLoop& loop, Id argument) const {
    const Id next = structure_.only_source(argument);
    if (loop.may_overflow() || loop.direction == Direction::down || next == Id::none ||
        loop.initial[structure_.slot(argument)] != loop.begin)
      return false;
    return source()[next].op == Op::add &&
           std::ranges::is_permutation(source()[next].operands, std::array{loop.counter, loop.step});
  }

  // A `for` has a result for each argument, but a `loop` needs only those that are used.
  [[nodiscard]] Ids used_results(const Node& loop, std::span<const Id> values) const {
    Ids used;
    for (std::size_t slot = 0; slot < values.size(); ++slot) {
      if (uses_[loop.results[slot]] != 0) used.push_back(mapped(values[slot]));
    }
    return used;
  }

  Structure structure_;
  NodeTable<std::uint32_t> uses_;
  Counting counting_;
  const std::function<bool(Id)>* is_chosen_;
  // What each `continue` gives first, for the loops that are being expanded.
  std::unordered_map<Id, std::function<Ids()>> next_counts_;
};

}  // namespace

Function expand_some_for_loops(const Function& function, Counting counting, const std::function<bool(Id)>& is_chosen) {
  return contains(function, Op::for_) ? ForExpander(function, counting, is_chosen).run() : function;
}

Function expand_for_loops(const Function& function, Counting counting) {
  return expand_some_for_loops(function, counting, [](Id) { return true; });
}

}  // namespace kiln::ir
