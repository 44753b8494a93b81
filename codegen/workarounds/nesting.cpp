#include "codegen/workarounds/nesting.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "codegen/workarounds/zero_results.hpp"
#include "ir/analysis/structure.hpp"
#include "ir/rewriter.hpp"

namespace kiln::ir {
namespace {

// An `if` with at most this many levels of nesting, its own included, stays a branch, so that units can skip its work.
constexpr std::uint32_t kMaxKeptLevels = 4;

// What is inside a region, an `if` or a loop.
struct Contents {
  std::uint32_t levels = 0;
  std::uint32_t levels_without_jumps = 0;
  bool has_return = false;
  bool has_continue = false;  // Of a loop further out.

  [[nodiscard]] bool skips_what_follows() const { return has_return || has_continue; }
};

// Fills `table` for each `if` and loop in the region.
Contents find_contents(const Function& function, RegionId region, NodeTable<Contents>& table) {
  Contents all;
  std::uint32_t skips = 0;
  for (const Id id : function[region].nodes) {
    const Node& node = function[id];
    Contents& own = table[id] = {.has_return = node.op == Op::return_, .has_continue = node.op == Op::continue_};
    for (const RegionId inner : node.regions) {
      const Contents inside = find_contents(function, inner, table);
      own.levels = std::max(own.levels, inside.levels + 1);
      own.levels_without_jumps = std::max(own.levels_without_jumps, inside.levels_without_jumps + 1);
      own.has_return |= inside.has_return;
      own.has_continue |= inside.has_continue && node.op == Op::if_;
    }
    all.levels = std::max(all.levels, own.levels);
    all.levels_without_jumps = std::max(all.levels_without_jumps, skips + own.levels_without_jumps);
    all.has_return |= own.has_return;
    all.has_continue |= own.has_continue;
    if (own.skips_what_follows()) ++skips;
  }
  return all;
}

class ReturnMover : public Rewriter {
 public:
  explicit ReturnMover(const Function& function)
      : Rewriter(function), contents_(function.nodes.size()), false_(out().boolean(false)) {
    find_contents(function, RegionId::body, contents_);
  }

 private:
  void visit(Id id, const Node& node) override {
    if (node.op == Op::loop) {
      visit_loop(id, node);
    } else if (node.op == Op::return_) {
      emit_return();
    } else if (node.op == Op::break_ && contents_[loop_].has_return) {
      emit_break(mapped(node.operands), false);
    } else {
      copy(id, node);
    }
  }

  void visit_loop(Id id, const Node& node) {
    const Id outer = std::exchange(loop_, id);
    copy(id, node);
    loop_ = outer;
    if (!contents_[id].has_return) return;
    out().set_location(node.location);
    const Id test = out().add_if(out().add_result(mapped(id), kBool));
    out().enter(target()[test].regions[0]);
    emit_return();
    out().leave();
    out().enter(target()[test].regions[1]);
    out().emit(Op::yield);
    out().leave();
  }

  void emit_return() {
    if (loop_ == Id::none) {
      out().emit(Op::return_);
    } else {
      emit_break(zero_results(out(), source(), source()[loop_]), true);
    }
  }

  void emit_break(Ids results, bool returns) {
    results.push_back(returns ? out().boolean(true) : false_);
    out().emit(Op::break_, std::move(results));
  }

  NodeTable<Contents> contents_;
  Id false_;  // It is made once, since an arm with more than a `break` in it is not recognised as a loop's exit test.
  Id loop_ = Id::none;  // The innermost one around the node that is being visited.
};

class Flattener : public Rewriter {
 public:
  explicit Flattener(const Function& function)
      : Rewriter(function),
        structure_(function),
        contents_(function.nodes.size()),
        enters_(function.nodes.size(), Id::none) {
    find_contents(function, RegionId::body, contents_);
  }

 private:
  // How a flattened arm ends, if it ends in a `yield`.
  struct Yield {
    Id active;  // True in the units that reach it.
    Ids values;
  };

  void visit_region(RegionId region) override {
    const Id owner = structure_.parent(source()[region].nodes.front());
    if (owner == Id::none) {
      flatten(region, out().boolean(true));
      out().emit(Op::return_);
    } else if (source()[owner].op == Op::loop) {
      visit_loop_body(owner, region);
    } else {
      Rewriter::visit_region(region);
    }
  }

  void visit_loop_body(Id loop, RegionId body) {
    const auto zeros = [&] { return zero_results(out(), source(), source()[loop]); };
    if (enters_[loop] != Id::none) out().jump_if(out().emit(Op::bit_not, {enters_[loop]}), Op::break_, zeros());
    std::optional<Ids> outer = std::exchange(next_arguments_, std::nullopt);
    flatten(body, out().boolean(true));
    if (next_arguments_) {
      out().emit(Op::continue_, std::move(*next_arguments_));
    } else {
      out().emit(Op::break_, zeros());
    }
    next_arguments_ = std::move(outer);
  }

  // Adds a region's nodes to the current region, to take effect only in the units where `active` is true.
  std::optional<Yield> flatten(RegionId region, Id active) {
    for (const Id id : source()[region].nodes) {
      const Node& node = source()[id];
      out().set_location(node.location);
      const bool is_deep = contents_[id].levels > kMaxKeptLevels;
      if (node.op == Op::yield) return Yield{active, mapped(node.operands)};
      if (node.op == Op::break_) {
        out().jump_if(active, Op::break_, mapped(node.operands));
      } else if (node.op == Op::continue_) {
        Ids values = mapped(node.operands);
        next_arguments_ = next_arguments_ ? choose(active, std::move(values), *next_arguments_) : std::move(values);
      } else if (node.op == Op::if_ && (is_deep || contents_[id].skips_what_follows())) {
        active = flatten_if(id, node, active);
      } else if (node.op == Op::loop && is_deep) {
        enters_[id] = active;  // An `if` around each loop of a deep nest would double its depth.
        copy(id, node);
      } else if (node.op != Op::return_) {
        copy_where(active, id, node);
      }
    }
    return std::nullopt;
  }

  // Gives the predicate for the nodes that follow.
  Id flatten_if(Id id, const Node& node, Id active) {
    const Id condition = mapped(node.operands[0]);
    const Id takes_first = out().emit(Op::bit_and, {active, condition});
    const Id takes_second = out().emit(Op::bit_and, {active, out().emit(Op::bit_not, {condition})});
    const std::optional<Yield> first = flatten(node.regions[0], takes_first);
    const std::optional<Yield> second = flatten(node.regions[1], takes_second);
    out().set_location(node.location);
    const auto join = [&]() -> Yield {
      if (first && second) {
        return {out().emit(Op::bit_or, {first->active, second->active}),
                choose(condition, first->values, second->values)};
      }
      if (first) return *first;
      return second ? *second : Yield{out().boolean(false), zero_results(out(), source(), node)};
    };
    const Yield joined = join();
    map(node.results, joined.values);
    // Without a jump the joined predicate equals the old one, but the uniformity analysis could not tell.
    return contents_[id].skips_what_follows() ? joined.active : active;
  }

  void copy_where(Id active, Id id, const Node& node) {
    if (is_pure(node.op) || node.op == Op::matrix) {
      copy(id, node);
    } else if (is_access(node.op)) {
      Ids operands = mapped(node.operands);
      if (node.guard() == Id::none) {
        operands.push_back(active);
      } else {
        operands.back() = out().emit(Op::bit_and, {active, operands.back()});
      }
      map(id, out().access(node.op, node.resource(), std::move(operands)));
    } else {
      copy_into_if(active, id, node);
    }
  }

  void copy_into_if(Id active, Id id, const Node& node) {
    const Ids values = node.type.is_none() ? node.results : Ids{id};
    Ids zeros;
    for (const Id value : values) zeros.push_back(out().constant(source()[value].type, 0));
    const Id branch = out().add_if(active);
    out().enter(target()[branch].regions[0]);
    copy(id, node);
    out().emit(Op::yield, mapped(values));
    out().leave();
    out().enter(target()[branch].regions[1]);
    out().emit(Op::yield, std::move(zeros));
    out().leave();
    for (const Id value : values) map(value, out().add_result(branch, source()[value].type));
  }

  Ids choose(Id condition, Ids if_true, const Ids& if_false) {
    for (std::size_t slot = 0; slot < if_true.size(); ++slot) {
      if (if_true[slot] != if_false[slot])
        if_true[slot] = out().emit(Op::select, {condition, if_true[slot], if_false[slot]});
    }
    return if_true;
  }

  Structure structure_;
  NodeTable<Contents> contents_;
  NodeTable<Id> enters_;               // Of a loop that the other units must leave before its first trip.
  std::optional<Ids> next_arguments_;  // Of the innermost loop, from the `continue`s that have been visited.
};

}  // namespace

Function move_returns_out_of_loops(const Function& function) { return ReturnMover(function).run(); }

std::uint32_t nesting_without_jumps(const Function& function) {
  NodeTable<Contents> contents(function.nodes.size());
  return find_contents(function, RegionId::body, contents).levels_without_jumps;
}

Function flatten_branches(const Function& function) { return Flattener(function).run(); }

}  // namespace kiln::ir
