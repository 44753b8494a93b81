#pragma once

#include <kiln/ir/function.hpp>

#include <vector>

// Passes for drivers that get loops wrong. Each must follow `scalarise_lines`.
namespace kiln::ir {

// For a driver that runs units as the lanes of a vector, and goes on overwriting a loop's values in lanes that have
// left it. Only the loop's arguments, and values that merge from two different `break`s, are safe there. So this starts
// a loop with one more `break`, which is never taken though no compiler can tell.
Function merge_loop_results(const Function& function);

// Removes the hint to unroll from each loop that has several exits. A driver that obeys the hint nests each copy of
// the body inside the exit test of the copy before it.
Function drop_nesting_unroll_hints(const Function& function);

// The rest is for a driver that has one budget of trips for all of a kernel's loops. Once that is spent, each loop
// silently ends after the trip that it is on.

// Repeats the body of each small innermost loop that may be long, so that one trip does the work of several.
Function lengthen_trips(const Function& function);

// The loops that no other loop contains, in program order.
std::vector<Location> outermost_loops(const Function& function);

// Adds a last parameter, a buffer of one u32 that must start as zero, and follows each outermost loop with a short loop
// of known length. If that is cut short, the budget ran out. The u32 then ends as the number of outermost loops from
// the first such one to the end of the kernel. It must follow `move_returns_out_of_loops`.
Function report_cut_loops(const Function& function);

}  // namespace kiln::ir
