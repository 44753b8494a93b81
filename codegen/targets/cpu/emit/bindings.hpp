#pragma once

#include <span>
#include <unordered_map>

#include "codegen/targets/cpu/emit/group.hpp"

namespace kiln::codegen::cpu {

// Moves a group's values through memory: from a jump to the bound values that it gives, and from phase to phase.
class Bindings {
 public:
  explicit Bindings(Group& group) : group_(&group), b_(&group.builder()) {}

  // Makes a value available that was defined outside the phase. Does nothing for any other.
  void fetch(ir::Id value);

  // Leaves a value for later phases, if they need it.
  void save(ir::Id value);

  // With `blend`, units that are not active keep what they had.
  void send(Transfer transfer, bool blend);
  void receive(std::span<const ir::Id> bound);

  // Idle lanes must hold something: LLVM may turn a division by an undefined value into a trap.
  void zero(std::span<const ir::Id> bound);

 private:
  llvm::Value* slot(ir::Id value, std::uint32_t part);
  [[nodiscard]] std::uint32_t parts_of(ir::Id value) const {
    return group_->distinct(group_->plan().shapes[value].level);
  }
  llvm::Value* load(ir::Id value, std::uint32_t part);
  void store(ir::Id value, std::uint32_t part, llvm::Value* contents);

  Group* group_;
  LlvmBuilder* b_;
  std::unordered_map<ir::Id, Parts> variables_;
};

}  // namespace kiln::codegen::cpu
