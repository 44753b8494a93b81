#include "ir/analysis/uniformity.hpp"

#include <fmt/format.h>

#include "ir/analysis/array_uses.hpp"

namespace kiln::ir {
namespace {

class UniformityRules {
 public:
  using Fact = Level;

  explicit UniformityRules(const Function& function) : function_(&function), uses_(find_array_uses(function)) {}

  [[nodiscard]] Level transfer(const Node& node, const NodeTable<Level>& levels) const {
    Level operands = Level::cube;
    for (const Id operand : node.operands) operands = std::max(operands, levels[operand]);
    switch (node.op) {
      case Op::absolute_pos:
      case Op::unit_pos: return units_along(function_->cube_dim, node.axis()) == 1 ? Level::cube : Level::unit;
      case Op::unit_pos_plane: return Level::unit;
      case Op::load: return is_read_only(node.resource()) ? operands : Level::unit;
      case Op::plane_pos:
      case Op::plane_sum:
      case Op::plane_prod:
      case Op::plane_min:
      case Op::plane_max:
      case Op::plane_all:
      case Op::plane_any:
      case Op::plane_ballot: return Level::plane;
      case Op::plane_broadcast: return std::max(Level::plane, levels[node.operands[1]]);
      default: return is_pure(node.op) || node.op == Op::uniform_load ? operands : Level::unit;
    }
  }

  static Level join(Level a, Level b) { return std::max(a, b); }
  static Level diverge(Level fact, Level choice) { return std::max(fact, choice); }
  static Level level(Level fact) { return fact; }

 private:
  [[nodiscard]] bool is_read_only(ResourceId resource) const {
    const Space space = (*function_)[resource].space;
    return space == Space::table || (space == Space::buffer && !uses_[resource].is_written);
  }

  const Function* function_;
  ResourceTable<ArrayUse> uses_;
};

Reach narrower(Reach a, Reach b) { return b.level > a.level ? b : a; }

// How the units that enter a region agree on leaving it by each kind of jump.
struct Departures {
  Reach by_break;
  Reach by_continue;
  Reach by_return;
  bool returns = false;

  [[nodiscard]] Reach any() const { return narrower(by_break, narrower(by_continue, by_return)); }
};

class ReachFinder {
 public:
  ReachFinder(const Function& function, Uniformity& uniformity) : function_(&function), uniformity_(&uniformity) {}

  // Sets each node's reach among the units that enter its innermost loop's trip, and a loop body's own in `trips_`.
  void find_within_loops(RegionId region, Reach entry, Departures& left) {
    Reach here = entry;
    for (const Id id : (*function_)[region].nodes) {
      const Node& node = (*function_)[id];
      uniformity_->reach[id] = here;
      if (node.op == Op::break_) left.by_break = narrower(left.by_break, here);
      if (node.op == Op::continue_) left.by_continue = narrower(left.by_continue, here);
      if (node.op == Op::return_) left.by_return = narrower(left.by_return, here);
      left.returns |= node.op == Op::return_;
      if (node.op == Op::if_) here = narrower(here, find_in_if(id, here, left));
      if (is_loop(node.op)) here = narrower(here, find_in_loop(id, here, left));
    }
  }

  // Narrows each node's reach by that of the loops around it.
  void add_outer_loops(RegionId region, Reach outer) {
    for (const Id id : (*function_)[region].nodes) {
      const Node& node = (*function_)[id];
      const Reach reach = uniformity_->reach[id] = narrower(outer, uniformity_->reach[id]);
      const Reach inner = is_loop(node.op) ? narrower(reach, trips_[id]) : outer;
      for (const RegionId arm : node.regions) add_outer_loops(arm, inner);
    }
  }

 private:
  Reach find_in_if(Id id, Reach here, Departures& left) {
    const Node& node = (*function_)[id];
    const Reach arms = narrower(here, {uniformity_->values[node.operands[0]], id});
    Departures inner;
    for (const RegionId arm : node.regions) find_within_loops(arm, arms, inner);
    left = {narrower(left.by_break, inner.by_break), narrower(left.by_continue, inner.by_continue),
            narrower(left.by_return, inner.by_return), left.returns || inner.returns};
    return inner.any();
  }

  Reach find_in_loop(Id id, Reach here, Departures& left) {
    const Node& node = (*function_)[id];
    Departures inner;
    if (node.op == Op::for_) {
      const ForLoop loop(*function_, node);
      inner.by_break = narrower({}, {std::max(uniformity_->values[loop.counter], uniformity_->values[loop.end]), id});
    }
    find_within_loops(node.regions[0], inner.by_break, inner);
    trips_[id] = narrower(inner.by_break, inner.by_return);
    if (!inner.returns) return {};
    left.returns = true;
    left.by_return = narrower(left.by_return, narrower(here, trips_[id]));
    return trips_[id];
  }

  const Function* function_;
  Uniformity* uniformity_;
  NodeTable<Reach> trips_{function_->nodes.size()};
};

}  // namespace

Uniformity::Uniformity(const Function& function, const Structure& structure) : reach(function.nodes.size()) {
  const UniformityRules rules(function);
  values = DivergenceSolver(function, structure, rules).solve();
  ReachFinder finder(function, *this);
  Departures left;
  finder.find_within_loops(RegionId::body, {}, left);
  finder.add_outer_loops(RegionId::body, {});
}

void check_convergence(const Function& function) {
  const Uniformity uniformity(function, Structure(function));
  walk(function, [&](Id id, const Node& node) {
    const bool for_cube = node.op == Op::sync_cube;
    if (!for_cube && !needs_whole_plane(node.op)) return;
    const Reach reach = uniformity.reach[id];
    const std::string_view group = for_cube ? "cube" : "plane";
    if (reach.level > (for_cube ? Level::cube : Level::plane)) {
      fail(function, node.location,
           fmt::format("{0} must be reached by the whole {1}, but the branch at {2} is divergent: its condition may "
                       "differ between the {1}'s units. Move {0} out of its reach, or make the condition uniform",
                       info(node.op).name, group, describe(function, function[reach.branch].location)));
    }
    if (node.op == Op::plane_broadcast && uniformity.values[node.operands[1]] == Level::unit) {
      fail(function, node.location,
           "the lane of plane_broadcast may differ between the plane's units. Use plane_shuffle for that");
    }
    const auto differs = [&](Id value) {
      return function[value].op != Op::matrix && uniformity.values[value] == Level::unit;
    };
    if (is_matrix_operation(node.op) && std::ranges::any_of(node.operands, differs)) {
      fail(
          function, node.location,
          fmt::format("what {} is given may differ between the plane's units, but a matrix belongs to the whole plane. "
                      "Use plane_pos() or plane_broadcast for it",
                      info(node.op).name));
    }
  });
}

}  // namespace kiln::ir
