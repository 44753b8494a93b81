#include "cpu/plane_loop.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>

namespace kiln::codegen::cpu {
namespace {

using ir::Id;
using ir::Op;

// In vector instructions. Beyond this, the time to compile outweighs what is left to gain.
constexpr std::uint64_t kMaxGroupedSize = 1024;

// The size of a phase's code, and the most vector registers that it needs at once.
class Footprint {
 public:
  Footprint(const Plan& plan, const Phase& phase) : plan_(&plan) {
    for (const Id id : phase.nodes) visit(id, id);
    for (const Transfer& transfer : phase.plane_transfers) use(transfer.value, phase.closer, phase.closer);
  }

  [[nodiscard]] std::uint64_t size() const { return size_; }
  [[nodiscard]] bool has_loop() const { return has_loop_; }

  // Some loop needs no mask for one plane, but would for several.
  [[nodiscard]] bool planes_loop_apart() const { return planes_loop_apart_; }

  [[nodiscard]] std::uint64_t pressure() const {
    std::map<std::uint32_t, std::int64_t> changes;
    for (const auto& [value, life] : lives_) {
      changes[life.first] += registers(value);
      changes[life.last] -= registers(value);
    }
    std::int64_t live = 0;
    std::int64_t most = 1;
    for (const auto& [position, change] : changes) most = std::max(most, live += change);
    return most;
  }

 private:
  struct Life {
    std::uint32_t first;
    std::uint32_t last;
  };

  [[nodiscard]] std::int64_t registers(Id value) const {
    const ir::Type type = plan_->function[value].type;
    if (!plan_->shapes[value].varying || type.is_bool()) return 0;
    const std::uint32_t bytes = plan_->target.isa().register_bytes;
    return ((type.bytes() * plan_->tiling.width) + bytes - 1) / bytes;
  }

  void define(Id value) {
    const std::uint32_t position = plan_->structure.position(value);
    lives_.try_emplace(value, Life{position, position});
  }

  // A value from another phase is fetched just before the statement that first needs it.
  void use(Id value, Id user, Id statement) {
    const ir::Structure& structure = plan_->structure;
    Life& life = lives_.try_emplace(value, Life{structure.position(statement) - 1, 0}).first->second;
    life.last = std::max(life.last, structure.position(user));
    const auto loop = std::ranges::find_if(loops_, [&](Id open) { return structure.position(open) > life.first; });
    if (loop != loops_.end()) life.last = std::max(life.last, structure.last(*loop));
  }

  void visit(Id id, Id statement) {
    const ir::Node& node = plan_->function[id];
    for (const Id operand : node.operands) use(operand, id, statement);
    define(id);
    size_ += cost_in_code(id, node);
    has_loop_ |= node.op == Op::loop;
    if (node.op == Op::break_ && !loops_.empty()) {
      const ir::Node& parent = plan_->function[plan_->structure.parent(id)];
      planes_loop_apart_ |= parent.op == Op::if_ && plan_->shapes[parent.operands[0]].level == ir::Level::plane;
    }
    if (node.op == Op::loop) loops_.push_back(id);
    for (const ir::RegionId region : node.regions) {
      for (const Id argument : plan_->function[region].arguments) define(argument);
      for (const Id inner : plan_->function[region].nodes) visit(inner, statement);
    }
    if (node.op == Op::loop) loops_.pop_back();
    for (const Id result : node.results) define(result);
  }

  [[nodiscard]] std::uint64_t cost_in_code(Id id, const ir::Node& node) const {
    if (!is_access(node.op)) return registers(id);
    const Shape& index = plan_->shapes[node.operands[0]];
    const bool by_lane = is_atomic(node.op) || index.varying || (index.stride != 0 && index.stride != 1);
    return by_lane ? 8 * plan_->tiling.width : std::max<std::int64_t>(registers(id), 1);
  }

  const Plan* plan_;
  std::unordered_map<Id, Life> lives_;
  ir::Ids loops_;
  std::uint64_t size_ = 0;
  bool has_loop_ = false;
  bool planes_loop_apart_ = false;
};

std::uint32_t choose_group(const Plan& plan, const Phase& phase) {
  // The processor overlaps short trips by itself.
  constexpr std::uint64_t kShortTrip = 16;
  const Footprint footprint(plan, phase);
  if (footprint.planes_loop_apart() || (!footprint.has_loop() && footprint.size() <= kShortTrip)) return 1;
  const std::uint64_t pressure = footprint.pressure();
  std::uint32_t group = 4;
  while (group > 1 && (group * footprint.size() > kMaxGroupedSize || group * pressure > plan.target.isa().registers ||
                       !plan.tiling.can_group(group))) {
    group /= 2;
  }
  return group;
}

std::optional<UnitLimit> find_limit(const Plan& plan, const Phase& phase) {
  const ir::Function& function = plan.function;
  const bool one_row = plan.tiling.planes() == plan.tiling.planes_per_row();
  if (!one_row || phase.nodes.size() != 1 || !phase.plane_transfers.empty()) return {};
  const ir::Node& branch = function[phase.nodes[0]];
  if (branch.op != Op::if_ || !branch.results.empty() || function[branch.regions[1]].nodes.size() != 1 ||
      function.terminator(branch.regions[1]).op != Op::yield) {
    return {};
  }
  const ir::Node& test = function[branch.operands[0]];
  if (test.op != Op::lt && test.op != Op::le && test.op != Op::eq) return {};
  if (function[test.operands[0]].op != Op::unit_pos || plan.schedule.home(test.operands[1]) != Home::cube) return {};
  return UnitLimit{test.operands[1], test.op != Op::lt};
}

}  // namespace

PlaneLoop plan_plane_loop(const Plan& plan, const Phase& phase) {
  if (const std::optional<UnitLimit> limit = find_limit(plan, phase)) return {1, limit};
  return {choose_group(plan, phase)};
}

}  // namespace kiln::codegen::cpu
