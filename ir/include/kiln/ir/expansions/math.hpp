#pragma once

#include <kiln/ir/function.hpp>

namespace kiln::ir {

// Writes exp, expm1, log, log1p, pow, sin, cos, tan, atan2, tanh and erf of f32 values, lines too, in arithmetic that
// vectorises. Each is within 4 ULP and keeps C's special cases. The result relies on `fma` being fused and on no other
// operation being fused or reassociated. f64 functions stay, and rare arguments may branch to one.
Function expand_f32_math(const Function& function);

}  // namespace kiln::ir
