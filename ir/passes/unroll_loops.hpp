#pragma once

#include <kiln/ir/function.hpp>

namespace kiln::ir {

// Replaces each short `for` by copies of its body, which lets local arrays that it indexes become values. A
// loop with a hint counts as short if it has no more trips than that asks for.
Function unroll_loops(const Function& function);

// The same with more room, for a target that has no compiler behind it to unroll what is left.
Function unroll_longer_loops(const Function& function);

// For a target that does not unroll by itself. Gives a loop as many copies of its body as its hint asks for, each with
// its own exits.
Function replicate_loop_bodies(const Function& function);

}  // namespace kiln::ir
