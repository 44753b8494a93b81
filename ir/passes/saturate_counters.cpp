#include "ir/passes/saturate_counters.hpp"

#include <algorithm>
#include <unordered_map>

#include "ir/analysis/structure.hpp"
#include "ir/rewriter.hpp"

namespace kiln::ir {
namespace {

// `if (end <= counter) break; if (flag) break; ... continue (counter + step, last_safe < counter)`.
struct FlaggedRange {
  Id counter;
  Id flag;
  Id step;
  Id last_safe;
};

class Matcher {
 public:
  Matcher(const Function& function, const Structure& structure, Id loop)
      : function_(&function), structure_(&structure), loop_(loop) {}

  [[nodiscard]] std::optional<FlaggedRange> match() const {
    std::vector<const Node*> tests;
    for (const Id id : (*function_)[node(loop_).regions[0]].nodes) {
      if (tests.size() < 2 && !is_pure(node(id).op)) tests.push_back(&node(id));
    }
    if (tests.size() < 2 || !only_breaks(*tests[0]) || !only_breaks(*tests[1])) return {};
    const Node& reached = node(tests[0]->operands[0]);
    const Id flag = tests[1]->operands[0];
    if (reached.op != Op::le || !is_argument(reached.operands[1]) || !is_argument(flag)) return {};
    const Id counter = reached.operands[1];
    const Id next = structure_->only_source(counter);
    const Id wraps = structure_->only_source(flag);
    if (next == Id::none || wraps == Id::none || node(next).op != Op::add || node(wraps).op != Op::lt ||
        node(wraps).operands[1] != counter)
      return {};
    const Ids& terms = node(next).operands;
    const FlaggedRange range{counter, flag, terms[terms[0] == counter ? 1 : 0], node(wraps).operands[0]};
    if (!node(counter).type.is_integer() || std::ranges::count(terms, counter) != 1 || !adds_up_to_largest(range))
      return {};

    // The first test takes over from the second, so they must give the same, and nothing that changes.
    const Ids& given = function_->terminator(tests[0]->regions[0]).operands;
    const auto is_unchanged = [&](Id value) {
      return is_argument(value) ? value != counter && value != flag
                                : structure_->position(value) < structure_->position(loop_);
    };
    if (given != function_->terminator(tests[1]->regions[0]).operands || !std::ranges::all_of(given, is_unchanged))
      return {};
    return range;
  }

 private:
  [[nodiscard]] const Node& node(Id id) const { return (*function_)[id]; }
  [[nodiscard]] bool is_argument(Id id) const { return node(id).op == Op::argument && structure_->parent(id) == loop_; }

  [[nodiscard]] bool only_breaks(const Node& test) const {
    const auto is_just = [&](RegionId arm, Op jump) {
      return (*function_)[arm].nodes.size() == 1 && function_->terminator(arm).op == jump;
    };
    return test.op == Op::if_ && is_just(test.regions[0], Op::break_) && is_just(test.regions[1], Op::yield);
  }

  [[nodiscard]] bool adds_up_to_largest(const FlaggedRange& range) const {
    const Type type = node(range.counter).type;
    const Bits largest = type.all_ones() >> (type.is_signed() ? 1 : 0);
    if (const std::optional<Bits> step = function_->constant(range.step))
      return *step <= largest && function_->constant(range.last_safe) == largest - *step;
    const Node& limit = node(range.last_safe);
    return type.is_unsigned() && limit.op == Op::sub && function_->constant(limit.operands[0]) == largest &&
           limit.operands[1] == range.step;
  }

  const Function* function_;
  const Structure* structure_;
  Id loop_;
};

class Saturator : public Rewriter {
 public:
  explicit Saturator(const Function& function) : Rewriter(function), structure_(function) {
    walk(function, [&](Id id, const Node& node) {
      if (node.op != Op::loop) return;
      if (const std::optional<FlaggedRange> range = Matcher(function, structure_, id).match())
        ranges_.emplace(id, *range);
    });
  }

  [[nodiscard]] bool has_work() const { return !ranges_.empty(); }

 private:
  void visit(Id id, const Node& node) override {
    const auto found = node.op == Op::continue_ ? ranges_.find(structure_.target(id)) : ranges_.end();
    if (found == ranges_.end()) {
      copy(id, node);
      return;
    }
    const FlaggedRange& range = found->second;
    Ids operands = mapped(node.operands);
    const Id held = out().emit(Op::min, {mapped(range.counter), mapped(range.last_safe)});
    operands[structure_.slot(range.counter)] = out().emit(Op::add, {held, mapped(range.step)});
    operands[structure_.slot(range.flag)] = mapped(range.flag);
    out().emit(Op::continue_, std::move(operands));
  }

  Structure structure_;
  std::unordered_map<Id, FlaggedRange> ranges_;
};

}  // namespace

Function saturate_counters(const Function& function) {
  Saturator saturator(function);
  return saturator.has_work() ? saturator.run() : function;
}

}  // namespace kiln::ir
