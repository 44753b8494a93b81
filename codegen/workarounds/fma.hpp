#pragma once

#include <kiln/ir/function.hpp>

namespace kiln::ir {

// For a target whose own `fma` rounds twice. The result is correctly rounded, except in the target's widest float,
// where it may round twice if an operand or the product is within 2^106 of the ends of f64's range, or 2^48 of those of
// f32's.
Function expand_fma(const Function& function, bool has_f64);

}  // namespace kiln::ir
