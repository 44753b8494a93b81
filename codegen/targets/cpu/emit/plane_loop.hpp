#pragma once

#include <cstdint>
#include <optional>

#include "codegen/targets/cpu/plan/plan.hpp"

namespace kiln::codegen::cpu {

inline constexpr std::uint32_t kMaxGroup = 8;

// Only the units with `unit_pos < bound`, or `<=` if inclusive, do anything in a phase.
struct UnitLimit {
  ir::Id test;
  ir::Id bound;  // At home in the cube.
  bool inclusive;
};

// How a phase's loop over planes is run.
struct PlaneLoop {
  // How many planes run together, instruction by instruction, so that one's latency hides behind the others' work.
  std::uint32_t group = 1;
  std::uint32_t copies = 1;  // Of a group's code in one trip, one after another.
  std::uint32_t planes = 0;  // Those after them do nothing.
  std::optional<UnitLimit> limit;
};

PlaneLoop plan_plane_loop(const Plan& plan, const Phase& phase);

}  // namespace kiln::codegen::cpu
