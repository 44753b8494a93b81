#pragma once

#include <kiln/ir/function.hpp>

namespace kiln::ir {

// For a target whose own `fma` rounds twice, and that has f64. The result is correctly rounded, except that in f64 it
// may round twice where an operand or the product is within 2^106 of the ends of the range.
Function expand_fma(const Function& function);

}  // namespace kiln::ir
