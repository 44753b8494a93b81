#pragma once

#include "ir/expr.hpp"

namespace kiln::ir {

// Returns a u32 that is zero in every launch, but that a driver's compiler cannot fold. Workarounds mix it into a value
// to hide that value from a faulty optimisation. It is `leading_zeros(cube_count_x) >> 5`, which is zero because a grid
// has at least one cube. A select on that fact would not work, because drivers fold through a choice of constants.
inline Expr hidden_zero(Builder& out) {
  return apply(Op::leading_zeros, Expr(out, out.position(Op::cube_count, Axis::x))) >> 5;
}

// Like `hidden_zero`, but it also survives PoCL's last passes, which know the range of the grid's size. It relies on a
// square modulo 3 never being 2.
inline Expr lasting_zero(Builder& out) {
  const Expr root = Expr(out, out.position(Op::cube_count, Axis::x)) & 255;
  return (root * root % 3) >> 1;
}

}  // namespace kiln::ir
