#pragma once

#include <kiln/ir/function.hpp>

namespace kiln::ir {

// Graphics drivers take x + 0 for x and x * 0 for 0, which is wrong for -0, infinities and NaN. This gives float
// arithmetic, in place of a constant zero, a value that is zero in every launch though no compiler can tell. It must
// follow `scalarise_lines`.
Function hide_zeros(const Function& function);

}  // namespace kiln::ir
