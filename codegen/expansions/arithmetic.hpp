#pragma once

#include <kiln/ir/function.hpp>

namespace kiln::ir {

// Keeps the cases that targets leave undefined away from their instructions. Afterwards no divisor is zero, no division
// overflows, every shift count is below the width, every lane of an `extract` or `insert` is a constant, and a float
// becomes an integer only by `cast_in_range`. `fold_ranges` must not follow, since a branch may be what made a guard
// needless and a later pass may move the operation out of it.
Function expand_undefined_arithmetic(const Function& function);

}  // namespace kiln::ir
