#pragma once

#include <kiln/ir/function.hpp>

#include "codegen/targets/cpu/plan/tiling.hpp"

namespace kiln::codegen::cpu {

// Recovers the shapes of an index that is taken apart by `/` and `%`. Most planes lie within one row, and for those the
// quotient is uniform and the remainder counts up with the lane. So the code from the division on gets a second copy:
//
//   row = i / n;                 first = i - lane;
//   col = i % n;         ->      if (first % n + 15 < n) { row = first / n;  col = first % n + lane;  rest; }
//   rest;                        else                    { row = i / n;      col = i % n;             rest; }
//
// Short code gets a third copy, for a cube that lies within one row.
ir::Function speculate_quotients(const ir::Function& function, const Tiling& tiling);

// Turns each integer division by a value that is the same for the whole cube into a multiplication, by Granlund and
// Montgomery's method. The multiplier is computed once for the cube. A 64-bit division takes that path whenever its
// operands fit in 32 bits.
ir::Function multiply_by_reciprocals(const ir::Function& function, const Tiling& tiling);

}  // namespace kiln::codegen::cpu
