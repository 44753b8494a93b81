#pragma once

#include <kiln/ir/function.hpp>

#include <vector>

// Passes for drivers that get loops wrong. Each must follow `scalarise_lines`.
namespace kiln::ir {

// For a driver that runs units as the lanes of a vector, and keeps overwriting a loop's values in lanes that have
// already left the loop. Only the loop's arguments, and values that are merged from two different `break`s, survive
// that. This pass therefore adds a second `break` at the start of the body. It is never taken, but its condition uses
// `hidden_zero`, so the driver cannot remove it.
Function merge_loop_results(const Function& function);

// Removes the hint to unroll from each loop that has several exits. A driver that obeys the hint nests each copy of
// the body inside the exit test of the copy before it.
Function drop_nesting_unroll_hints(const Function& function);

// The remaining passes are for a driver that has one budget of iterations (trips) for all of a kernel's loops. Once the
// budget is spent, each loop silently ends after its current iteration.

// Unrolls each small innermost loop that may run for long, so that it spends less of the budget.
Function lengthen_trips(const Function& function);

// The loops that no other loop contains, in program order.
std::vector<Location> outermost_loops(const Function& function);

// Makes a kernel detect that its budget ran out. Each outermost loop is followed by a short probe loop with a known
// number of iterations, and if the probe ends early, the budget is spent. The result goes to a new last parameter, a
// buffer of one u32 that must start as zero. If it ends as n > 0, the first loop to be cut short was the nth outermost
// loop counted from the kernel's end. The pass must follow `move_returns_out_of_loops`.
Function report_cut_loops(const Function& function);

}  // namespace kiln::ir
