#pragma once

#include <kiln/ir/function.hpp>

#include <cstdint>

namespace kiln::ir {

// Makes the cube one row of `units` units, for a function whose only position in the cube is the linear `unit_pos`. The
// added units reach each `sync_cube`, and make the uniform loads that may steer one. They do nothing else that can be
// seen, and take no part in plane operations.
Function pad_cube(const Function& function, std::uint32_t units);

// lavapipe runs the spare lanes at the end of a cube's row on loads that give zero. If they stay in a loop with a
// barrier, the units beside them never finish. This says whether the cube should be padded so that there are none.
bool has_spare_lanes_at_barriers(const Function& function, std::uint32_t lanes);

}  // namespace kiln::ir
