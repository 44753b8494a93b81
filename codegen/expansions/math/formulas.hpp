#pragma once

#include "codegen/expansions/math/support.hpp"

namespace kiln::ir::math {

// Each KILN_MATH row of the table of operations has a formula of its name, in one of this folder's files.
namespace signature {
using unary = Expr(Expr);         // NOLINT(*-identifier-naming): these are named as the table's forms are.
using binary = Expr(Expr, Expr);  // NOLINT(*-identifier-naming)
}  // namespace signature
#define KILN_MATH(name, form) signature::form name;
#include <kiln/ir/ops.def>

struct SineAndCosine {
  Expr sine;
  Expr cosine;
};

// Gives the same bits as `sin` and `cos`, for little more than the cost of one.
SineAndCosine sin_and_cos(Expr x);

// The logarithm of a value with no sign, precise enough that `pow` may multiply its error by the largest exponent.
// The low part means nothing where the high part is not finite.
Wide wide_log(Expr x);

}  // namespace kiln::ir::math
