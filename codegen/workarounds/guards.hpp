#pragma once

#include <kiln/ir/function.hpp>

namespace kiln::ir {

// Takes the guard off each load, for a target on which a guard is a branch that loads cannot overlap. A unit that fails
// the guard loads the first element, and discards it.
//
// A buffer may have no first element, so its loads get a new guard: that it is not empty. Where that fails the index is
// 0, so an emitter can meet it with no branch too, by taking one element of zeros in the buffer's place.
Function clamp_guarded_loads(const Function& function);

}  // namespace kiln::ir
