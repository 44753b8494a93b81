#pragma once

#include <kiln/ir/function.hpp>

namespace kiln::ir {

// Writes each `clear` as a loop that stores zeros.
Function expand_clears(const Function& function);

// The same for long arrays alone, on a target that can clear an array itself. Its drivers write out a store for each
// scalar, and some take quadratic time to compile those.
Function expand_long_clears(const Function& function);

}  // namespace kiln::ir
