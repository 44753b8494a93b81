#pragma once

#include <kiln/ir/function.hpp>

namespace kiln::ir {

// For a target that divides f32 values by multiplying with a reciprocal, which works only for divisors from 2^-126 to
// 2^126 in magnitude. This scales both operands of each division by a power of two that brings the divisor into range.
Function scale_divisors(const Function& function);

}  // namespace kiln::ir
