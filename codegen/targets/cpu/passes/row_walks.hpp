#pragma once

#include <kiln/ir/function.hpp>

#include "codegen/targets/cpu/plan/tiling.hpp"

namespace kiln::codegen::cpu {

// Unrolls each loop in which a unit walks along a row of its own, such as `a[row * n + k]`. One trip of it gathers, but
// the accesses of a block of trips are neighbours within each unit. They form a bundle, which moves each unit's piece
// whole and transposes the pieces. A copy of the plain loop makes the trips that are left over.
ir::Function unroll_row_walks(const ir::Function& function, const Tiling& tiling);

}  // namespace kiln::codegen::cpu
