#include "codegen/targets/cpu/plan/schedule.hpp"

#include <algorithm>
#include <utility>

#include "codegen/targets/cpu/plan/cube_level.hpp"
#include "ir/analysis/cost.hpp"

namespace kiln::codegen::cpu {
namespace {

using ir::Id;
using ir::Op;

// The most that recomputing a value may cost. It is enough for an index and its bounds test, which are mostly scalar.
constexpr std::uint32_t kMaxRecomputedCost = 16;

}  // namespace

Schedule::Schedule(const ir::Function& function, const ir::Structure& structure, const ir::NodeTable<Shape>& shapes)
    : function_(&function),
      structure_(&structure),
      shapes_(&shapes),
      cube_level_(find_cube_level(function)),
      places_(function.nodes.size()),
      phases_(function.regions.size()) {
  split(ir::RegionId::body);
}

Id Schedule::find_keeper(Id value) const {
  const Id owner = structure_->parent(value);
  const Id source = structure_->only_source(value);
  const bool is_argument =
      source != Id::none && (*function_)[source].op == Op::argument && structure_->parent(source) == owner;
  const bool alike =
      is_argument && (*shapes_)[source] == (*shapes_)[value] && (*shapes_)[value].level != ir::Level::cube;
  return alike ? source : Id::none;
}

void Schedule::split(ir::RegionId region) {
  const std::span<const Id> nodes = (*function_)[region].nodes;
  bind((*function_)[region].arguments);
  Phase phase;
  Hazards hazards;
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    const Id id = nodes[index];
    const ir::Node& node = (*function_)[id];
    has_barriers_ |= node.op == Op::sync_cube;
    if (!cube_level_[id] && !is_jump(node.op)) {
      add(id, phase, hazards);
    } else if (!is_needless_barrier(nodes.subspan(index))) {
      close(id, phase);
      phases_[region].push_back(std::exchange(phase, {}));
      hazards = {};
      ++current_;
      for (const Id result : node.results) places_[result].keeper = find_keeper(result);
      for (const ir::RegionId inner : node.regions) split(inner);
      bind(node.results);
    }
  }
}

// A barrier needs no phase of its own if only pure nodes lie between it and the next cube-level node or jump. That node
// ends the phase anyway, and pure nodes can run on either side of a barrier.
bool Schedule::is_needless_barrier(std::span<const Id> nodes) const {
  if ((*function_)[nodes[0]].op != Op::sync_cube) return false;
  const Id next = *std::ranges::find_if(nodes.subspan(1), [&](Id id) { return !is_pure((*function_)[id].op); });
  return cube_level_[next] || is_jump((*function_)[next].op);
}

Schedule::Place Schedule::place_for(const ir::Node& node, ir::Level level, Hazards hazards) const {
  const bool is_load = info(node.op).effect == ir::Effect::reads;
  if (!is_pure(node.op) && !is_load) return {Home::phase, current_};
  bool on_cube_values = level == ir::Level::cube;
  std::uint32_t cost = std::max(ir::cost(*function_, node), 1U);
  for (const Id operand : node.operands) {
    const Place& place = places_[operand];
    if (place.home == Home::cube) continue;
    on_cube_values = false;
    cost += place.home == Home::recomputed ? place.cost : kMaxRecomputedCost;
  }
  if (is_load) {
    const bool stale = (*function_)[node.resource()].space == ir::Space::buffer ? hazards.buffers : hazards.shared;
    return {on_cube_values && !stale ? Home::cube : Home::phase, current_};
  }
  if (on_cube_values) return {Home::cube};
  return {cost <= kMaxRecomputedCost ? Home::recomputed : Home::phase, current_, cost};
}

void Schedule::add(Id id, Phase& phase, Hazards& hazards) {
  const ir::Node& statement = (*function_)[id];
  const Place place = places_[id] = place_for(statement, (*shapes_)[id].level, hazards);
  if (place.home == Home::cube) phase.hoisted.push_back(id);
  if (place.home != Home::phase) return;
  phase.nodes.push_back(id);
  const auto visit = [&](Id inner, const ir::Node& node) {
    places_[inner].phase = current_;
    for (const Id result : node.results) places_[result].phase = current_;
    if (node.op == Op::loop) {
      for (const Id argument : function_->arguments(node)) places_[argument].phase = current_;
    }
    for (const Id operand : node.operands) use(operand);
    if (info(node.op).effect == ir::Effect::writes) {
      hazards.buffers |= (*function_)[node.resource()].space == ir::Space::buffer;
      hazards.shared |= (*function_)[node.resource()].space == ir::Space::shared;
    }
    if (is_fence(node.op)) hazards = {true, true};
    if (node.op == Op::return_ || (is_jump(node.op) && cube_level_[structure_->target(inner)])) {
      phase.has_escape = true;
      hazards = {true, true};  // The jump may be what keeps a later load in bounds.
    }
  };
  visit(id, statement);
  for (const ir::RegionId region : statement.regions) walk(*function_, region, visit);
}

void Schedule::close(Id closer, Phase& phase) {
  phase.closer = closer;
  const ir::Node& node = (*function_)[closer];
  if (node.op == Op::if_ && home(node.operands[0]) != Home::cube) {
    use(node.operands[0]);
    phase.plane_transfers.push_back({closer, node.operands[0]});
  }
  const std::span<const Id> receivers = structure_->receivers(closer);
  for (std::size_t slot = 0; slot < receivers.size(); ++slot) {
    const Transfer transfer{receivers[slot], node.operands[slot]};
    if (keeper(transfer.receiver) == transfer.value) continue;
    const bool once = !phase.has_escape && home(transfer.value) == Home::cube &&
                      (*shapes_)[transfer.receiver].level == ir::Level::cube;
    (once ? phase.cube_transfers : phase.plane_transfers).push_back(transfer);
    use(transfer.value);
  }
}

void Schedule::bind(std::span<const Id> values) {
  for (const Id value : values)
    places_[value].home = (*shapes_)[value].level == ir::Level::cube ? Home::cube : Home::saved;
}

void Schedule::use(Id value) {
  Place& place = places_[value];
  if (place.home == Home::phase && place.phase != current_) place.home = Home::saved;
}

}  // namespace kiln::codegen::cpu
