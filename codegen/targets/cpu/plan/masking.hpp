#pragma once

#include <span>
#include <unordered_map>

#include "codegen/targets/cpu/plan/plan.hpp"

namespace kiln::codegen::cpu {

// Decides which of a phase's `if`s and loops need masks, and which can be plain branches for a whole group of planes.
class Masking {
 public:
  Masking(const Plan& plan, const Phase& phase, std::uint32_t group_size);

  [[nodiscard]] bool is_masked(ir::Id owner) const { return facts_.at(owner).masked; }

  // Whether some of the units that enter a node may leave it by a jump while the others go on.
  [[nodiscard]] bool narrows(ir::Id id) const;

  // Whether these nodes, up to the first that narrows, do enough to be worth a test for an empty mask.
  [[nodiscard]] bool is_worth_skipping(std::span<const ir::Id> nodes) const;

 private:
  struct Jumps {
    bool to_loop = false;  // A `break` or `continue` of the loop around.
    bool returns = false;

    void add(Jumps other) { *this = {to_loop || other.to_loop, returns || other.returns}; }
    [[nodiscard]] bool any() const { return to_loop || returns; }
  };

  struct Facts {
    bool masked = false;
    Jumps jumps;
    Jumps masked_jumps;
    std::uint64_t work = 0;
  };

  Facts survey(ir::Id id);
  [[nodiscard]] std::uint64_t work_of(ir::Id id) const;

  const Plan* plan_;
  ir::Level agreed_;  // The widest level of condition that the whole group takes alike.
  std::unordered_map<ir::Id, Facts> facts_;
};

}  // namespace kiln::codegen::cpu
