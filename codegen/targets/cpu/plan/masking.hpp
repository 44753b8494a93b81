#pragma once

#include <span>
#include <unordered_map>

#include "codegen/targets/cpu/plan/plan.hpp"

namespace kiln::codegen::cpu {

// Decides which of a phase's `if`s and loops need masks. An `if` is a plain branch when its condition is the same for
// all the units that run together: one plane, or a group of interleaved planes. Otherwise it is *masked*: both arms
// run, each with only its own lanes active. A loop is masked if a jump out of its body is under a masked `if`.
class Masking {
 public:
  Masking(const Plan& plan, const Phase& phase, std::uint32_t group_size);

  [[nodiscard]] bool is_masked(ir::Id owner) const { return facts_.at(owner).masked; }

  // Whether the mask may be narrower after this node than before it, because only some units take a jump inside it.
  [[nodiscard]] bool narrows(ir::Id id) const;

  // Whether these nodes cost enough to be worth a branch that skips them when no lane is active. The count stops at the
  // first node that narrows the mask.
  [[nodiscard]] bool is_worth_skipping(std::span<const ir::Id> nodes) const;

 private:
  struct Jumps {
    bool to_loop = false;  // A `break` or a `continue` of the enclosing loop.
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
  ir::Level agreed_;  // A condition that is uniform at this level is the same for the whole group.
  std::unordered_map<ir::Id, Facts> facts_;
};

}  // namespace kiln::codegen::cpu
