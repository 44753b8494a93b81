#pragma once

#include <kiln/ir/function.hpp>

namespace kiln::ir {

// Writes each `clear` as a loop that stores zeros.
Function expand_clears(const Function& function);

}  // namespace kiln::ir
