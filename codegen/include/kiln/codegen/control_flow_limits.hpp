#pragma once

#include <cstdint>

namespace kiln::codegen {

// Where a shader's branches and loops stop working on a driver. By default they never do.
struct ControlFlowLimits {
  static constexpr std::uint32_t kNone = UINT32_MAX;

  // The driver runs units as the lanes of a vector, with a stack of masks for branches and another for loops. It
  // ignores whatever nests more deeply than this.
  std::uint32_t mask_stack_depth = kNone;

  // The driver ends a kernel's loops once they have made this many trips in all.
  std::uint32_t loop_trips = kNone;

  // Whether a value from inside a loop stays as it was in a unit that has left, while other units go on.
  bool keeps_loop_results = true;
};

}  // namespace kiln::codegen
