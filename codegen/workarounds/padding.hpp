#pragma once

#include <kiln/ir/function.hpp>

#include <cstdint>

namespace kiln::ir {

// Pads the cube to one row of `units` units. The function's only position within the cube must be the linear
// `unit_pos`. The added units reach each `sync_cube`, and make the uniform loads that may decide whether one is
// reached. They have no other visible effect, and take no part in plane operations.
Function pad_cube(const Function& function, std::uint32_t units);

// Like `pad_cube`, for when the added units fill the cube's last plane and a plane is a subgroup. Vulkan promises that
// a subgroup reconverges after a branch only if all of it reached the branch together. The added units therefore follow
// each branch that is uniform in their plane, by taking its condition from the plane's first unit.
Function pad_last_plane(const Function& function, std::uint32_t units);

// Broadcasts the condition of each branch that is uniform in a plane but not in the cube. Run it before `expand_planes`
// if `pad_last_plane` is to follow, because once `plane_pos` and the like are expanded, the uniformity analysis can no
// longer tell that they are uniform.
Function mark_plane_branches(const Function& function);

// Whether the cube should be padded to a multiple of `lanes` because the kernel has barriers. lavapipe also runs the
// spare lanes at the end of a cube's row, with loads that give zero. If those lanes stay in a loop that has a barrier,
// the real units beside them never finish.
bool has_spare_lanes_at_barriers(const Function& function, std::uint32_t lanes);

}  // namespace kiln::ir
