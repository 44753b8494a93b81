#pragma once

#include <kiln/ir/function.hpp>

#include "codegen/targets/cpu/plan/tiling.hpp"

namespace kiln::codegen::cpu {

// Moves the work that a unit does on its way out of a loop to after the loop. The plane then does it once, and not in
// each trip in which some unit leaves:
//
//   loop {                                                loop {
//     if (keys[slot] == key) break values[slot];   ->       if (keys[slot] == key) break slot, true;
//   }                                                     }
//                                                         if (found) values[slot];
//
// Each unit still does the same things in the same order, but some now wait for others first. So the loop must have no
// atomic, fence, barrier or plane operation, by which one unit could wait for another's work, as it does for a lock.
// The function's `for` loops must have been expanded.
ir::Function defer_loop_exits(const ir::Function& function, const Tiling& tiling);

}  // namespace kiln::codegen::cpu
