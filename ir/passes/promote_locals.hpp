#pragma once

#include <kiln/ir/function.hpp>

namespace kiln::ir {

// Turns variables, and small local arrays that are only indexed by constants, into SSA values.
Function promote_locals(const Function& function);

// The same, but for arrays that a constant indexes out of bounds.
Function promote_sound_locals(const Function& function);

}  // namespace kiln::ir
