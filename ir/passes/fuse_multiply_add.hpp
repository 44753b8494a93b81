#pragma once

#include <kiln/ir/function.hpp>

namespace kiln::ir {

// Turns a * b + c of f32 or f64 into `fma`, unless the kernel is `Math::strict`. No target fuses anything else, so
// expansions that come later round exactly as written.
//
// A product is fused at all of its uses or at none, so that it has one value. In `p = a * b; p - max(p, 0)`, fusing the
// subtraction alone would give the product's rounding error in place of 0, and that error can be huge.
Function fuse_multiply_add(const Function& function);

}  // namespace kiln::ir
