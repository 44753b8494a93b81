#pragma once

#include <kiln/ir/function.hpp>

namespace kiln::ir {

// What a target knows of a unit's place without arithmetic.
struct PositionBasis {
  bool linear_units = false;  // The linear `unit_pos`, in place of its three axes.
  bool linear_cubes = false;  // The linear `cube_pos`, as a u64, besides its three axes.
};

// Writes every position in terms of that basis and `cube_count`. Axes are read as u32, and `cube_dim` is constant.
Function expand_positions(const Function& function, PositionBasis basis);

}  // namespace kiln::ir
