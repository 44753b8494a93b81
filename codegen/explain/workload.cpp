#include "codegen/explain/workload.hpp"

#include <algorithm>
#include <set>

#include "codegen/explain/costs.hpp"
#include "ir/for_loop.hpp"
#include "ir/passes/raise_loops.hpp"

namespace kiln::codegen {
namespace {

using ir::Id;
using ir::Op;

constexpr std::uint64_t kWalkedPlanes = 8;
constexpr std::uint32_t kDeepestWalkedLoop = 4;

// The share of the time for which units are taken to be idle where they part, or where data may part them.
constexpr double kIdleInBranch = 0.25;
constexpr double kIdleInLoop = 0.5;

double plain_cost(const ir::Function& function, const ir::Node& node) {
  if (is_access(node.op)) {
    const ir::Resource& array = function[node.resource()];
    return (array.space == ir::Space::buffer ? cost::kBufferAccess : cost::kNearAccess) * array.type.lanes;
  }
  if (is_math_function(node.op) || node.op == Op::div || node.op == Op::rem || node.op == Op::sqrt)
    return cost::kLongInstruction * node.type.lanes;
  if (info(node.op).effect == ir::Effect::barrier) return cost::kLongInstruction;
  const bool is_free = is_pure(node.op) ? !is_elementwise(node.op) : node.op == Op::yield || node.op == Op::return_;
  return is_free ? 0 : std::max<double>(node.type.lanes, 1);
}

// For one plane, from its first and last units.
double idle_share(const ir::Node& node, const Visit& first, const Visit& last) {
  if (first.is_reached() != last.is_reached()) return 0;
  if (node.op == Op::if_) return first.operand && first.operand == last.operand ? 0 : kIdleInBranch;
  if (first.has_guessed_trips || last.has_guessed_trips) return kIdleInLoop;
  const double longest = std::max(first.trips, last.trips);
  return longest == 0 ? 0 : kIdleInLoop * std::abs(first.trips - last.trips) / longest;
}

bool is_apart(const AccessPattern& pattern) { return !pattern.x_step || *pattern.x_step > pattern.element_bytes; }

// The access whose units are further apart stands for both. An access to neighbours adds nothing to its runs.
AccessPattern merged(const AccessPattern& a, const AccessPattern& b) {
  AccessPattern worse = b.x_step.value_or(UINT64_MAX) > a.x_step.value_or(UINT64_MAX) ? b : a;
  if (is_apart(a) == is_apart(b)) worse.runs = a.runs + b.runs;
  return worse;
}

}  // namespace

Workload::Workload(const ir::Function& prepared, const ir::ProbedLaunch& launch, std::uint32_t plane_dim)
    : function_(raise_loops(prepared)),
      structure_(function_),
      launch_(launch),
      plane_dim_(plane_dim),
      facts_(function_.nodes.size()) {
  count_runs();
  find_patterns();
  walk(function_, [&](Id id, const ir::Node& node) {
    const LineId line = LineId::of(node.location);
    plain_costs_[line] += facts_[id].runs * plain_cost(function_, node);
    runs_[{line, node.op}] += facts_[id].runs;
    if (has_regions(node.op)) branches_[line].push_back(id);
  });
}

// A compiler drops the arrays that it has no use for, which renumbers all but the parameters.
Workload::AccessKey Workload::key_of(const ir::Function& function, const ir::Node& access) {
  const ir::Resource& array = function[access.resource()];
  return {LineId::of(access.location), access.op, array.space,
          array.is_parameter() ? parameter_index(function, access.resource()) : array.location.line};
}

// Without a launch, the unit is in the first cube, which is sure to be within the sizes that stand in for the real
// ones.
WalkedUnit Workload::unit_of_cube(std::uint64_t unit) const {
  const std::array<std::uint64_t, 3> dim{function_.cube_dim.x, function_.cube_dim.y, function_.cube_dim.z};
  WalkedUnit walked{.plane_dim = plane_dim_};
  for (std::size_t axis = 0; axis < dim.size(); ++axis) {
    const std::uint64_t cube = (std::max(launch_.cube_count[axis], 1U) - 1) / 2;
    walked.position[axis] = (cube * dim[axis]) + (unit % dim[axis]);
    unit /= dim[axis];
  }
  return walked;
}

// A plane runs a node as often as the busiest of its units does. The first plane counts only for itself, since it often
// has work of its own, and the others that are walked stand for the rest.
void Workload::count_runs() {
  const std::uint64_t units = function_.cube_dim.units();
  const std::uint64_t planes = (units + plane_dim_ - 1) / plane_dim_;
  const std::uint64_t walked = std::min(planes, kWalkedPlanes);
  for (std::uint64_t index = 0; index < walked; ++index) {
    const std::uint64_t start = index * planes / walked * plane_dim_;
    const double stands_for = index == 0 ? 1 : static_cast<double>(planes - 1) / static_cast<double>(walked - 1);
    const double weight = stands_for / static_cast<double>(planes);
    const auto first = walk_unit(function_, launch_, unit_of_cube(start));
    const auto last = walk_unit(function_, launch_, unit_of_cube(std::min(start + plane_dim_, units) - 1));
    walk(function_, [&](Id id, const ir::Node& node) {
      facts_[id].runs += weight * std::max(first[id].runs, last[id].runs);
      if (has_regions(node.op)) facts_[id].idle_share += weight * idle_share(node, first[id], last[id]);
    });
  }
}

// Each step is the difference between the indices of two walks that differ in one thing.
void Workload::find_patterns() {
  const auto walk_moved = [&](std::uint64_t x, std::uint64_t y, std::uint32_t advanced_depth = 0) {
    WalkedUnit unit = unit_of_cube(0);
    unit.position[0] += x;
    unit.position[1] += y;
    unit.advanced_depth = advanced_depth;
    return walk_unit(function_, launch_, unit);
  };
  // The first unit along x is left out, since a stencil often clamps or skips its index.
  const auto base = walk_moved(1, 0);
  const auto next = walk_moved(2, 0);
  const auto after_next = walk_moved(3, 0);
  const auto next_row = walk_moved(1, 1);
  const auto other_cube = walk_moved(1 + function_.cube_dim.x, function_.cube_dim.y);
  std::map<std::uint32_t, ir::NodeTable<Visit>> next_trip;  // By the loop's depth.

  walk(function_, [&](Id id, const ir::Node& node) {
    if (!is_access(node.op)) return;
    const ir::Resource& array = function_[node.resource()];
    const ir::Bits ones = function_[node.operands[0]].type.all_ones();
    const auto step = [&](const Visit& from, const Visit& to) -> std::optional<std::uint64_t> {
      if (!from.operand || !to.operand) return {};
      return std::min((*to.operand - *from.operand) & ones, (*from.operand - *to.operand) & ones) * array.type.bytes();
    };
    AccessPattern pattern{.runs = facts_[id].runs,
                          .x_step = step(base[id], next[id]),
                          .is_regular = step(base[id], next[id]) == step(next[id], after_next[id]),
                          .y_step = step(base[id], next_row[id]),
                          .is_same_in_all_cubes = step(base[id], other_cube[id]) == 0,
                          .element_bytes = array.type.bytes()};
    if (!array.is_parameter()) {
      pattern.array_bytes = array.bytes();
    } else if (const std::size_t index = parameter_index(function_, node.resource()); index < launch_.values.size()) {
      pattern.array_bytes = launch_.values[index] * array.type.bytes();
    }

    const Id loop = enclosing_loop(function_, structure_, id);
    std::uint32_t depth = 0;
    for (Id outer = loop; outer != Id::none; outer = enclosing_loop(function_, structure_, outer)) ++depth;
    if (depth != 0 && depth <= kDeepestWalkedLoop && function_[loop].op == Op::for_ &&
        ir::ForLoop(function_, function_[loop]).constant_step == 1) {
      if (!next_trip.contains(depth)) next_trip[depth] = walk_moved(1, 0, depth);
      pattern.loop_step = step(base[id], next_trip[depth][id]);
      pattern.loop_trips = base[loop].trips;
    }
    const auto [entry, is_new] = patterns_.try_emplace(key_of(function_, node), pattern);
    if (!is_new) entry->second = merged(entry->second, pattern);
  });
}

double Workload::runs(LineId line, Op op) const {
  const auto found = runs_.find({line, op});
  return found != runs_.end() ? found->second : 0;
}

AccessPattern Workload::pattern_of(const ir::Function& compiled, const ir::Node& access) const {
  const auto found = patterns_.find(key_of(compiled, access));
  return found != patterns_.end() ? found->second : AccessPattern{};
}

Idling Workload::idling_at(LineId line) const {
  Idling worst;
  double worst_waste = 0;
  std::set<Id> seen;
  const auto branches = branches_.find(line);
  if (branches == branches_.end()) return worst;
  for (Id id : branches->second) {
    if (function_[id].op == Op::if_ && leaves_loop(function_, function_[id])) {
      // A `for` knows its count, and so has no idle units of its own to show for a `break`.
      const bool parts = facts_[id].idle_share > 0;
      id = enclosing_loop(function_, structure_, id);
      if (!parts && function_[id].op == Op::for_) continue;
    } else if (facts_[id].idle_share == 0) {
      continue;
    }
    if (!seen.insert(id).second) continue;
    const bool is_broken_for = function_[id].op == Op::for_ && facts_[id].idle_share == 0;
    Idling own{.share = is_broken_for ? kIdleInLoop : facts_[id].idle_share};
    double inside = 0;
    for (const ir::RegionId region : function_[id].regions) {
      walk(function_, region, [&](Id inner, const ir::Node& node) {
        const double own_cost = facts_[inner].runs * plain_cost(function_, node);
        inside += own_cost;
        const LineId place = LineId::of(node.location);
        if (own_cost > 0 && place.line != 0) own.lines[place] += own_cost / plain_costs_.at(place);
      });
    }
    if (own.share * inside <= worst_waste) continue;
    worst_waste = own.share * inside;
    worst = std::move(own);
  }
  return worst;
}

bool leaves_loop(const ir::Function& function, const ir::Node& branch) {
  return std::ranges::any_of(branch.regions,
                             [&](ir::RegionId arm) { return function.terminator(arm).op == Op::break_; });
}

}  // namespace kiln::codegen
