#pragma once

#include <kiln/ir/function.hpp>

namespace kiln::ir {

// Makes guarded loads branch-free, for a target on which a guard becomes a branch that stops loads from overlapping. A
// unit that fails the guard loads element 0 instead, and masks the result to zero:
//
//   a[i] where g      ->      a[g ? i : 0] & (g ? ~0 : 0)
//
// A buffer may be empty, so its loads get a new guard, which is that its length is not zero. If that guard fails, the
// index is 0. An emitter can therefore avoid a branch there too, by substituting one element of zeros for the buffer.
Function clamp_guarded_loads(const Function& function);

}  // namespace kiln::ir
