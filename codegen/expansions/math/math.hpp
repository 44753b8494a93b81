#pragma once

#include <kiln/ir/function.hpp>

#include <functional>

namespace kiln::ir {

// Writes the C library's functions of f32 and f64 values, lines too, in arithmetic that vectorises, but for those that
// the target has. Each is within 4 ULP and keeps C's special cases. Those of f32 use no 64-bit type. A
// sine and a cosine of one value share nearly all their work, and have the same bits as each would have alone.
//
// The formulas rely on `fma` being fused, on `div` being correctly rounded, and on no other operation being fused or
// reassociated. `fmod` is a loop. The only other branch is for angles beyond 2^17, and uses `mul_hi`: expand that
// afterwards if the target lacks it.
Function expand_math(const Function& function, const std::function<bool(Op, Type)>& is_native);

}  // namespace kiln::ir
