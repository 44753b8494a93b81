#pragma once

#include <kiln/ir/function.hpp>

namespace kiln::ir {

// Turns a * b + c of f32 or f64 into `fma`, unless the kernel is `Math::strict`. A target that runs this fuses nothing
// else, so expansions that come later round exactly as written.
Function fuse_multiply_add(const Function& function);

}  // namespace kiln::ir
