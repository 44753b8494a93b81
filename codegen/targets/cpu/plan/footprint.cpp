#include "codegen/targets/cpu/plan/footprint.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>

namespace kiln::codegen::cpu {
namespace {

using ir::Id;
using ir::Op;

constexpr std::uint64_t kIssuedPerCycle = 3;

// In cycles, roughly.
std::uint64_t latency_of(const ir::Node& node) {
  if (node.op == Op::div || node.op == Op::sqrt || node.op == Op::rsqrt) return 14;
  return node.type.is_float() && node.op != Op::select && node.op != Op::bitcast ? 4 : 1;
}

class Survey {
 public:
  Survey(const Plan& plan, const Phase& phase) : plan_(&plan) {
    for (const Id id : phase.nodes) visit(id, id);
    for (const Transfer& transfer : phase.plane_transfers) use(transfer.value, phase.closer, phase.closer);
  }

  Footprint finish() {
    found_.pressure = pressure();
    found_.planes_to_fill = kIssuedPerCycle * hottest_.latency / std::max<std::uint64_t>(hottest_.size, 1);
    return found_;
  }

 private:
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

  struct Timing {
    std::size_t depth = 0;  // In loops.
    std::uint64_t size = 0;
    std::uint64_t latency = 0;
    std::unordered_map<Id, std::uint64_t> ready{};
  };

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

  // Extends a value's live range to this use. The range of a value from another phase starts just before the statement
  // that first needs it, which is where it is loaded.
  void use(Id value, Id user, Id statement) {
    const ir::Structure& structure = plan_->structure;
    Life& life = lives_.try_emplace(value, Life{structure.position(statement) - 1, 0}).first->second;
    life.last = std::max(life.last, structure.position(user));
    const auto loop = std::ranges::find_if(loops_, [&](Id open) { return structure.position(open) > life.first; });
    if (loop != loops_.end()) life.last = std::max(life.last, structure.last(*loop));
  }

  // Adds a node to the critical path of the innermost loop. Nodes under an `if` are not timed, as they may rarely run.
  void time(Id id, const ir::Node& node) {
    if (loops_.size() > hottest_.depth) hottest_ = {.depth = loops_.size()};
    if (loops_.size() < hottest_.depth) return;
    std::uint64_t start = 0;
    for (const Id operand : node.operands) start = std::max(start, hottest_.ready[operand]);
    const std::uint64_t end = start + (plan_->shapes[id].varying ? latency_of(node) : 0);
    hottest_.ready[id] = end;
    for (const Id result : node.results) hottest_.ready[result] = end;
    hottest_.latency = std::max(hottest_.latency, end);
    hottest_.size += issue_slots(id, node);
  }

  // A mask counts as no vector register, but computing it still takes an instruction. A uniform load is free, because
  // the planes share it.
  [[nodiscard]] std::uint64_t issue_slots(Id id, const ir::Node& node) const {
    constexpr std::uint64_t kMaskedBranch = 3;
    if (node.op == Op::if_) return plan_->shapes[node.operands[0]].is_uniform() ? 0 : kMaskedBranch;
    if (!node.type.is_none() && !plan_->shapes[id].varying) return 0;
    return node.type.is_bool() ? 1 : cost_in_code(id, node);
  }

  void visit(Id id, Id statement) {
    const ir::Node& node = plan_->function[id];
    for (const Id operand : node.operands) use(operand, id, statement);
    define(id);
    if (const Bundle* bundle = plan_->bundles.find(id); bundle != nullptr && node.op == Op::load) {
      found_.rows_share_pieces |= bundle->is_walked && !depends_on_y(node.operands[0]);
      const std::uint32_t position = plan_->structure.position(id);
      for (const Bundle::Member& member : bundle->members) lives_.try_emplace(member.access, Life{position, position});
    }
    found_.size += cost_in_code(id, node);
    if (id == statement || (!loops_.empty() && plan_->structure.parent(id) == loops_.back())) time(id, node);
    found_.takes_tickets |= plan_->is_counter_update(id) && plan_->uses[id] > 0 &&
                            plan_->function[node.resource()].space == ir::Space::buffer;
    found_.has_loop |= node.op == Op::loop;
    found_.planes_branch_apart |= node.op == Op::if_ && plan_->shapes[node.operands[0]].level == ir::Level::plane;
    if (node.op == Op::break_ && !loops_.empty()) {
      const ir::Node& parent = plan_->function[plan_->structure.parent(id)];
      found_.planes_loop_apart |= parent.op == Op::if_ && plan_->shapes[parent.operands[0]].level == ir::Level::plane;
    }
    if (node.op == Op::loop) loops_.push_back(id);
    for (const ir::RegionId region : node.regions) {
      for (const Id argument : plan_->function[region].arguments) define(argument);
      for (const Id inner : plan_->function[region].nodes) visit(inner, statement);
    }
    if (node.op == Op::loop) loops_.pop_back();
    for (const Id result : node.results) define(result);
  }

  [[nodiscard]] bool depends_on_y(Id value, int depth = 8) const {
    const ir::Node& node = plan_->function[value];
    if (plan_->shapes[value].level == ir::Level::cube) return false;
    if (node.op == Op::unit_pos) return node.axis() != ir::Axis::x;
    return depth == 0 || !is_elementwise(node.op) ||
           std::ranges::any_of(node.operands, [&](Id operand) { return depends_on_y(operand, depth - 1); });
  }

  [[nodiscard]] std::uint64_t cost_in_code(Id id, const ir::Node& node) const {
    if (!is_access(node.op)) return registers(id);
    const Shape& index = plan_->shapes[node.operands[0]];
    if (plan_->bundles.find(id) != nullptr) return 2 * kIssuedPerCycle * std::max<std::int64_t>(registers(id), 1);
    if (plan_->is_counter_update(id)) return 2 * kIssuedPerCycle;
    const bool by_lane = is_atomic(node.op) || index.varying || (index.stride != 0 && index.stride != 1);
    return by_lane ? 8 * plan_->tiling.width : std::max<std::int64_t>(registers(id), 1);
  }

  const Plan* plan_;
  std::unordered_map<Id, Life> lives_;
  ir::Ids loops_;
  Footprint found_;
  Timing hottest_;
};

}  // namespace

Footprint measure_footprint(const Plan& plan, const Phase& phase) { return Survey(plan, phase).finish(); }

}  // namespace kiln::codegen::cpu
