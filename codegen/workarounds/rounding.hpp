#pragma once

#include <kiln/ir/function.hpp>

namespace kiln::ir {

// Writes `round`, `trunc`, `floor` and `ceil` of f64 with additions and comparisons.
Function expand_f64_rounding(const Function& function);

}  // namespace kiln::ir
