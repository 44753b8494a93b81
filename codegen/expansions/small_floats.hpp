#pragma once

#include <kiln/ir/function.hpp>

#include <functional>

namespace kiln::ir {

// Whether the target has an operation on this small float, correctly rounded and with subnormals. `cast` stands for the
// conversions to and from f32.
using SmallFloatSupport = std::function<bool(Op, Scalar)>;

// Makes each float of 16 or 8 bits, in arrays too, the unsigned integer with its bits, and computes on it in f32 with
// the same results. Such types are left only in the target's own operations, between `bitcast`s, and in matrices and
// the arrays that those are loaded from or stored to.
Function expand_small_floats(const Function& function, const SmallFloatSupport& is_native);

}  // namespace kiln::ir
