#pragma once

#include <kiln/ir/function.hpp>
#include <kiln/runtime/cube_count.hpp>

#include "tests/fuzz/dice.hpp"

namespace kiln::fuzz {

// Writes the body of a short kernel in the shapes that real ones have: indices that follow the position, tests and
// clamps at the edges, strided loops, tiles, trees and sparse rows. What a compiler assumes about a whole cube holds in
// some of its cubes and fails in others, which in a long random kernel it never does.
void write_grid_patterns(ir::Function& function, CubeCount grid, Dice& dice);

}  // namespace kiln::fuzz
