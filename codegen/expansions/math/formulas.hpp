#pragma once

#include "codegen/expansions/math/support.hpp"

namespace kiln::ir::math {

Expr exp(Expr x);
Expr expm1(Expr x);
Expr tanh(Expr x);
Expr sinh(Expr x);
Expr cosh(Expr x);
Expr exp2(Expr x);
Expr erf(Expr x);
Expr erfc(Expr x);
Expr pow(Expr x, Expr y);

Expr log(Expr x);
Expr log1p(Expr x);
Expr log2(Expr x);
Expr log10(Expr x);
Expr asinh(Expr x);
Expr acosh(Expr x);
Expr atanh(Expr x);

// The logarithm of a value with no sign, precise enough that `pow` may multiply its error by the largest exponent.
// The low part means nothing where the high part is not finite.
Wide wide_log(Expr x);

Expr sin(Expr x);
Expr cos(Expr x);
Expr tan(Expr x);
Expr asin(Expr x);
Expr acos(Expr x);
Expr atan(Expr x);
Expr atan2(Expr y, Expr x);

Expr cbrt(Expr x);
Expr hypot(Expr x, Expr y);
Expr fmod(Expr x, Expr y);

}  // namespace kiln::ir::math
