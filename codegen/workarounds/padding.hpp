#pragma once

#include <kiln/ir/function.hpp>

#include <cstdint>

namespace kiln::ir {

// Makes the cube one row of `units` units, for a function whose only position in the cube is the linear `unit_pos`. The
// added units reach each `sync_cube`, and make the uniform loads that may steer one. They do nothing else that can be
// seen, and take no part in plane operations.
Function pad_cube(const Function& function, std::uint32_t units);

// The same where the added units fill the cube's last plane, and that is a subgroup. Vulkan promises that a subgroup
// comes together after a branch only if all of it reached the branch together. So the added units also take each branch
// that their plane takes together: its condition is broadcast from the plane's first unit.
Function pad_last_plane(const Function& function, std::uint32_t units);

// Must run before `expand_planes` if `pad_last_plane` is to follow. It broadcasts the conditions of those branches,
// since the uniformity analysis can no longer tell that `plane_pos` and the like are uniform once they are expanded.
Function mark_plane_branches(const Function& function);

// lavapipe runs the spare lanes at the end of a cube's row on loads that give zero. If they stay in a loop with a
// barrier, the units beside them never finish. This says whether the cube should be padded so that there are none.
bool has_spare_lanes_at_barriers(const Function& function, std::uint32_t lanes);

}  // namespace kiln::ir
