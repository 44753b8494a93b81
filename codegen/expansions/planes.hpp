#pragma once

#include <kiln/ir/function.hpp>

#include <cstdint>
#include <functional>
#include <optional>

namespace kiln::ir {

// Whether the kernel's units work together by planes, or ask where theirs is.
bool uses_planes(const Function& function);

// What a target has besides `plane_ballot`, `plane_broadcast` and `plane_shuffle`.
struct PlaneSupport {
  // A reduction, a vote or a scan, over the units that exist.
  std::function<bool(Op, Type)> has{};

  // `plane_shuffle_xor`, `_up` or `_down` of a scalar, by this constant or, if there is none, by any amount.
  std::function<bool(Op, Type, std::optional<Bits>)> has_shuffle{};

  // If not 0, shuffles are cheap only within rows of this many lanes, and only by the masks 1, 2, 7, 15 and so on.
  // A broadcast from a constant lane is cheap too, and joins the rows.
  std::uint32_t row_lanes = 0;

  // Swapping the operands of arithmetic narrower than f64 changes no bit of its result, not even a NaN's.
  bool has_one_nan = false;
};

// For planes of `plane_dim` units, a power of two, writes every plane operation and query in terms of the linear
// `unit_pos`, of `plane_ballot`, `plane_broadcast` and `plane_shuffle` on scalars, and of what the target has. A lane
// that is asked for always exists, or else lies beyond an end of the plane. A relative shuffle's amount is below
// `plane_dim`. Planes of one unit leave no operation but `sync_plane`, which then has nothing to do.
Function expand_planes(const Function& function, std::uint32_t plane_dim, const PlaneSupport& support);

// For a target with no barrier for one plane. Makes a `sync_cube` of each `sync_plane` that the whole cube reaches.
Function widen_plane_barriers(const Function& function);

}  // namespace kiln::ir
