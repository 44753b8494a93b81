#pragma once

#include <kiln/ir/function.hpp>

namespace kiln::ir {

// Works out an interval for each integer from its operands and from the branches that lead to it, and folds the
// comparisons and clamps that this decides. It is what removes bounds checks. An access that can only be past the end
// of its array gets a false guard.
Function fold_ranges(const Function& function);

}  // namespace kiln::ir
