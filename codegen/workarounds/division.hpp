#pragma once

#include <kiln/ir/function.hpp>

namespace kiln::ir {

// For a target that divides f32 values by multiplying with a reciprocal, and so only by 2^-126 to 2^126. Scales both
// operands of a division by a power of two that brings the divisor into that range.
Function scale_divisors(const Function& function);

}  // namespace kiln::ir
