#pragma once

#include "ir/expr.hpp"

// Conversions between f32 and the bits of a small float, in arithmetic that needs no subnormal f32.
namespace kiln::ir {

Expr decode_small_float(Expr bits, Scalar format);
Expr encode_small_float(Expr single, Scalar format);

// Any number as an f32 that rounds to `format` as the number itself would.
Expr before_narrowing(Expr number, Scalar format);

}  // namespace kiln::ir
