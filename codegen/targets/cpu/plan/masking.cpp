#include "codegen/targets/cpu/plan/masking.hpp"

#include "ir/analysis/cost.hpp"

namespace kiln::codegen::cpu {

using ir::Id;
using ir::Op;

Masking::Masking(const Plan& plan, const Phase& phase, std::uint32_t group_size)
    : plan_(&plan), agreed_(group_size == 1 ? ir::Level::plane : ir::Level::cube) {
  for (const Id id : phase.nodes) survey(id);
}

Masking::Facts Masking::survey(Id id) {
  const ir::Node& node = plan_->function[id];
  if (!has_regions(node.op)) {
    return {.jumps = {node.op == Op::break_ || node.op == Op::continue_, node.op == Op::return_}, .work = work_of(id)};
  }
  Facts facts;
  for (const ir::RegionId region : node.regions) {
    for (const Id inner : plan_->function[region].nodes) {
      const Facts own = survey(inner);
      facts.jumps.add(own.jumps);
      facts.masked_jumps.add(own.masked_jumps);
      facts.work += own.work;
    }
  }
  facts.masked = node.op == Op::if_ ? plan_->shapes[node.operands[0]].level > agreed_ : facts.masked_jumps.any();
  if (facts.masked) facts.masked_jumps = facts.jumps;
  if (node.op == Op::loop) {
    facts.jumps.to_loop = facts.masked_jumps.to_loop = false;
    facts.work += ir::kCostly;
  }
  return facts_[id] = facts;
}

std::uint64_t Masking::work_of(Id id) const {
  constexpr std::uint64_t kAccessWork = 4;
  const ir::Node& node = plan_->function[id];
  if (is_jump(node.op)) return 0;
  if (node.op == Op::fence_device) return ir::kCostly;
  if (!is_access(node.op)) return ir::cost(plan_->function, node);
  return plan_->shapes[node.operands[0]].varying || is_atomic(node.op) ? ir::kCostly : kAccessWork;
}

bool Masking::narrows(Id id) const {
  const auto found = facts_.find(id);
  return found != facts_.end() && found->second.masked_jumps.any();
}

bool Masking::is_worth_skipping(std::span<const Id> nodes) const {
  std::uint64_t work = 0;
  for (const Id id : nodes) {
    work += has_regions(plan_->function[id].op) ? facts_.at(id).work : work_of(id);
    if (work >= ir::kCostly) return true;
    if (narrows(id)) break;
  }
  return false;
}

}  // namespace kiln::codegen::cpu
