#pragma once

#include <cstdint>
#include <optional>

#include "codegen/targets/cpu/plan/plan.hpp"

namespace kiln::codegen::cpu {

inline constexpr std::uint32_t kMaxGroup = 8;

// Describes a phase that consists only of `if (unit_pos < bound) { ... }`, as the steps of a tree reduction do. The
// loop over planes can stop at the bound. If `inclusive`, the unit at `bound` may be active too.
struct UnitLimit {
  ir::Id test;
  ir::Id bound;  // A value that is computed once for the cube.
  bool inclusive;
};

// How a phase's loop over planes is run.
struct PlaneLoop {
  // How many planes are interleaved, instruction by instruction, so that one's latency is hidden by the others' work.
  std::uint32_t group = 1;
  std::uint32_t copies = 1;  // The unroll factor: how many groups one iteration runs, one after another.
  std::uint32_t planes = 0;  // How many planes the loop covers. Any later ones have nothing to do.
  std::optional<UnitLimit> limit;
};

// Chooses the interleaving and unrolling of a phase from its `Footprint`.
PlaneLoop plan_plane_loop(const Plan& plan, const Phase& phase);

}  // namespace kiln::codegen::cpu
