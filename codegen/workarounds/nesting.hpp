#pragma once

#include <kiln/ir/function.hpp>

#include <cstdint>

// Passes for targets that cannot nest control flow as deeply as kiln's language does.
namespace kiln::ir {

// Replaces each `return` inside a loop by a `break` that sets a flag, and tests the flag after the loop. A unit that
// enters a loop then always reaches the node that follows it.
Function move_returns_out_of_loops(const Function& function);

// How deeply branches and loops nest once `continue` and `return` are written as branches. A compiler that has no such
// jumps turns `if (c) return; rest` into `if (!c) { rest }`, so a hundred of them in a row nest a hundred deep.
std::uint32_t nesting_without_jumps(const Function& function);

// If-conversion. The arms of a deeply nested `if` become straight-line code in which a predicate guards each effect:
//
//   if (a) { x[i] = 1; }                 x[i] = 1 where a
//   else if (b) { x[i] = 2; }     ->     x[i] = 2 where !a & b
//   else ...                             ...
//
// Any `if` that contains a `continue` or a `return` is converted too, and the predicate of the code after it then
// excludes the units that took the jump. Afterwards only loops nest deeply, and those two jumps appear only at the end
// of a loop's body or of the function. The pass must follow `scalarise_lines` and `move_returns_out_of_loops`.
Function flatten_branches(const Function& function);

}  // namespace kiln::ir
