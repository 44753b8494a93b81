#pragma once

#include "ir/expr.hpp"

namespace kiln::ir {

// A u32 that is zero in every launch, though no compiler can tell. It relies on the grid having at least one cube. A
// select on that fact would not do, because drivers fold through a choice of constants.
inline Expr hidden_zero(Builder& out) {
  return apply(Op::leading_zeros, Expr(out, out.position(Op::cube_count, Axis::x))) >> 5;
}

// The same for PoCL's last passes, which know the range of the grid's size. No square leaves 2 when divided by 3.
inline Expr lasting_zero(Builder& out) {
  const Expr root = Expr(out, out.position(Op::cube_count, Axis::x)) & 255;
  return (root * root % 3) >> 1;
}

}  // namespace kiln::ir
