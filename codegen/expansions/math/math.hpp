#pragma once

#include <kiln/ir/function.hpp>

#include <functional>

namespace kiln::ir {

// Whether these expansions cover the operation.
bool is_math_function(Op op);

// Chooses the operations to expand. An empty one chooses all.
using OpFilter = std::function<bool(Op)>;

// Writes the C library's functions of f32 values, lines too, in arithmetic that vectorises. Each is within 4 ULP and
// keeps C's special cases. The result uses no 64-bit type. It relies on `fma` being fused, on `div` being correctly
// rounded, and on no other operation being fused or reassociated. `fmod` is a loop. The only other branch is for angles
// beyond 2^17, and uses `mul_hi`: expand that afterwards if the target lacks it.
Function expand_f32_math(const Function& function, const OpFilter& wanted = {});

// The same for f64 values, with 64-bit integers.
Function expand_f64_math(const Function& function, const OpFilter& wanted = {});

}  // namespace kiln::ir
