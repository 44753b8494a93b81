#pragma once

#include <kiln/ir/function.hpp>

#include <cstdint>
#include <functional>

namespace kiln::ir {

// Whether the kernel's units work together by planes, or ask where theirs is.
bool uses_planes(const Function& function);

// For planes of `plane_dim` units, a power of two, writes every plane operation and query in terms of the linear
// `unit_pos` and of `plane_ballot`, `plane_broadcast` and `plane_shuffle` on scalars. A lane that these are asked for
// always exists. Operations that the target has, over the units that exist, stay as they are. Planes of one unit
// leave no operation but `sync_plane`, which then has nothing to do.
using PlaneSupport = std::function<bool(Op, Type)>;
Function expand_planes(const Function& function, std::uint32_t plane_dim, const PlaneSupport& is_native);

}  // namespace kiln::ir
