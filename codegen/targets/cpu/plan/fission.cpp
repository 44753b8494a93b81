#include "codegen/targets/cpu/plan/fission.hpp"

#include <llvm/ADT/IntEqClasses.h>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "codegen/targets/cpu/plan/footprint.hpp"

namespace kiln::codegen::cpu {
namespace {

using ir::Id;

// Partitions a phase into *strands*, which are the groups that cannot be separated: nodes that use each other's values,
// and the loop arguments or results that they read and replace. A load that depends on no other node of the phase
// belongs to no strand, and is repeated in each part that needs it.
class Strands {
 public:
  Strands(const Plan& plan, const Phase& phase) : plan_(&plan), phase_(&phase) {
    for (const Transfer& transfer : phase.plane_transfers) add(transfer.receiver);
    for (const Id id : phase.nodes) {
      const ir::Node& node = plan.function[id];
      const bool stands_alone = std::ranges::none_of(node.operands, [&](Id operand) { return is_own(operand); });
      if (is_access(node.op) && stands_alone && plan.schedule.home(id) == Home::phase) {
        shared_loads_.insert(id);
        continue;
      }
      add(id);
      for (const Id operand : node.operands) tie(id, operand);
    }
    for (const Transfer& transfer : phase.plane_transfers) tie(transfer.receiver, transfer.value);
    classes_.compress();
  }

  [[nodiscard]] unsigned count() const { return classes_.getNumClasses(); }

  void deal(unsigned first, unsigned end, std::vector<Phase>& phases) const {
    Phase part = phase_of(first, end);
    if (end - first == 1 || measure_footprint(*plan_, part).pressure <= plan_->target.isa().registers) {
      phases.push_back(std::move(part));
      return;
    }
    deal(first, (first + end) / 2, phases);
    deal((first + end) / 2, end, phases);
  }

 private:
  [[nodiscard]] bool is_own(Id id) const { return members_.contains(id) || shared_loads_.contains(id); }

  void add(Id id) {
    const auto number = static_cast<unsigned>(members_.size());
    members_.emplace(id, number);
    classes_.grow(number + 1);
  }

  void tie(Id member, Id other) {
    if (members_.contains(other)) classes_.join(members_.at(member), members_.at(other));
  }

  [[nodiscard]] Phase phase_of(unsigned first, unsigned end) const {
    const auto belongs = [&](Id id) {
      const auto found = members_.find(id);
      return found != members_.end() && classes_[found->second] >= first && classes_[found->second] < end;
    };
    Phase part{.closer = phase_->closer};
    std::unordered_set<Id> used;
    for (const Transfer& transfer : phase_->plane_transfers) {
      if (!belongs(transfer.receiver)) continue;
      part.plane_transfers.push_back(transfer);
      used.insert(transfer.value);
    }
    for (const Id id : phase_->nodes) {
      if (belongs(id)) used.insert(plan_->function[id].operands.begin(), plan_->function[id].operands.end());
    }
    for (const Id id : phase_->nodes) {
      if (belongs(id) || (shared_loads_.contains(id) && used.contains(id))) part.nodes.push_back(id);
    }
    return part;
  }

  const Plan* plan_;
  const Phase* phase_;
  std::unordered_map<Id, unsigned> members_;
  std::unordered_set<Id> shared_loads_;
  llvm::IntEqClasses classes_;
};

}  // namespace

std::vector<Phase> split_to_fit(const Plan& plan, const Phase& phase) {
  constexpr std::size_t kMaxNodes = 4096;
  const bool only_reads = std::ranges::all_of(phase.nodes, [&](Id id) {
    return is_pure(plan.function[id].op) || info(plan.function[id].op).effect == ir::Effect::reads;
  });
  if (!only_reads || phase.nodes.empty() || phase.nodes.size() > kMaxNodes || plan.effort == Effort::compact)
    return {phase};
  const Strands strands(plan, phase);
  if (strands.count() < 2) return {phase};
  std::vector<Phase> phases;
  strands.deal(0, strands.count(), phases);
  return phases;
}

}  // namespace kiln::codegen::cpu
