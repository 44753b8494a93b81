#pragma once

#include <kiln/ir/function.hpp>

namespace kiln::ir {

// Emulates `fma`, for a target whose own rounds twice. An f32 is computed in f64 if the target has that, and is then
// always correctly rounded. The target's widest float uses pairs of floats instead. It may still round twice if an
// operand or the product is within a factor of 2^106 of the ends of f64's range, or 2^48 of the ends of f32's.
Function expand_fma(const Function& function, bool has_f64);

}  // namespace kiln::ir
