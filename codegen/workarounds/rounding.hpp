#pragma once

#include <kiln/ir/function.hpp>

namespace kiln::ir {

// Expands `round`, `trunc`, `floor` and `ceil` of f64 into additions and comparisons.
Function expand_f64_rounding(const Function& function);

}  // namespace kiln::ir
