// Passes for compilers that go wrong on values which they take for uniform. Each mixes into such values a zero that is
// made from `unit_pos`, and that no compiler can tell is zero.
#pragma once

#include <kiln/ir/function.hpp>

namespace kiln::ir {

enum class Starts : std::uint8_t {
  of_divergent_variables,  // Those that differ between units only by the branches that they took.
  within_divergent_loops,  // Of an inner loop, which looks as if all units made its trips together.
};

// Hides the start of a loop's variable, where that is the same in all units. The first kind includes what a divergent
// `if` gives.
Function hide_uniform_starts(const Function& function, Starts which);

// Hides the index of each load from a buffer. This is for a driver that makes a load even where no unit is active, if
// it can tell that the address is the same in all of them. The cube must be more than one unit wide, or the driver
// could tell all the same.
Function hide_uniform_indices(const Function& function);

// For a compiler that takes a value for uniform if each path to it gives a uniform one, where the paths meet in memory
// or at a guard. This hides what a load with a divergent guard gives, and what only some units store to an array that
// the kernel also loads. It hides their indices into local arrays too, since that compiler skips the computing of a
// uniform index where no unit is active, yet still makes the access.
Function hide_uniform_accesses(const Function& function);

}  // namespace kiln::ir
