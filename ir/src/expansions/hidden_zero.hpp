#pragma once

#include "expansions/expr.hpp"

namespace kiln::ir {

// A u32 that is zero in every launch, though no compiler can tell. It relies on the grid having at least one cube. A
// select on that fact would not do, because drivers fold through a choice of constants.
inline Expr hidden_zero(Builder& out) {
  return apply(Op::leading_zeros, Expr(out, out.position(Op::cube_count, Axis::x))) >> 5;
}

}  // namespace kiln::ir
