#pragma once

#include "runtime/devices/webgpu/context.hpp"

namespace kiln::runtime::webgpu {

// The widest plane that every subgroup of the device holds. WebGPU lets no one choose a subgroup's size, and wgpu does
// not tell it, so this asks a shader. 0 if there are no subgroups, or if they are not runs of consecutive units.
u32 find_widest_plane(const Context& gpu);

// The same for a device that is known to have subgroups of this many units. The device need not be open.
u32 widest_plane_in(const Context& gpu, u32 subgroup);

}  // namespace kiln::runtime::webgpu
