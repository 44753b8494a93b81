#pragma once

#include "expansions/math_support.hpp"

namespace kiln::ir::math {

Expr exp(Expr x);
Expr expm1(Expr x);
Expr tanh(Expr x);
Expr erf(Expr x);
Expr pow(Expr x, Expr y);

Expr log(Expr x);
Expr log1p(Expr x);

// The logarithm of a value with no sign, precise enough that `pow` may multiply its error by the largest exponent.
// The low part means nothing where the high part is not finite.
Wide wide_log(Expr x);

Expr sin(Expr x);
Expr cos(Expr x);
Expr tan(Expr x);
Expr atan2(Expr y, Expr x);

}  // namespace kiln::ir::math
