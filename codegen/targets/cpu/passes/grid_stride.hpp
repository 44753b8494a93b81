#pragma once

#include <kiln/ir/function.hpp>

namespace kiln::codegen::cpu {

// Gives each cube of a grid-stride loop one block of consecutive iterations, so that a thread runs through memory in
// order:
//
//   before:  for (i = cube * 256 + unit; i < n; i += cubes * 256)
//   after:   for (i = cube * block + unit; i < min(n, (cube + 1) * block); i += 256)
//
// The same iterations run, but in other units. That is safe because of what the kernel must look like:
//
// - The loop is all that it does, and carries no value. Its body sees the unit and the cube only through `i`, and uses
//   no local or shared array, barrier or plane. So an iteration does the same in any unit.
// - Iterations that one unit made in order may now run in any order, so they must not depend on each other. Each buffer
//   that is written is `exclusive`. It is either a tally, or is accessed only at `s * i + c`, with one stride `s` and
//   constants `c` that differ by less than that. No two iterations then share an element.
//
// If the numbers are so large that those indices or the blocks could wrap, the launch keeps the loop as it was written.
ir::Function block_grid_stride_loop(const ir::Function& function, const ir::ResourceTable<bool>& exclusive);

}  // namespace kiln::codegen::cpu
