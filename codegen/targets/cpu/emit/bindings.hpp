#pragma once

#include <span>
#include <unordered_map>

#include "codegen/targets/cpu/emit/group.hpp"

namespace kiln::codegen::cpu {

// Passes a group's values through memory, in two cases: from a jump to the loop arguments or region results that it
// sets (the *bound* values), and from one phase to a later one.
class Bindings {
 public:
  explicit Bindings(Group& group) : group_(&group), b_(&group.builder()) {}

  // Reloads or recomputes a value that another phase defined. It does nothing if the value is already available.
  void fetch(ir::Id value);

  // Stores a value for later phases, if any of them needs it.
  void save(ir::Id value);

  // `send` stores a jump's operand, and `receive` loads the bound values where control arrives. With `blend`, inactive
  // units keep their previous value.
  void send(Transfer transfer, bool blend);
  void receive(std::span<const ir::Id> bound);

  // Initialises bound values to zero. Inactive lanes must hold a defined value, because LLVM may turn a division by an
  // undefined one into a trap.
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
