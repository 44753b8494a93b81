#pragma once

#include <kiln/ir/op.hpp>
#include <kiln/ir/type.hpp>

namespace kiln::ir {

// The meaning of an elementwise operation on one lane, for the interpreter and the constant folder alike. `operand` is
// the type of its last operand. Operands that the operation lacks are ignored.
Bits evaluate(Op op, Scalar result, Scalar operand, Bits a, Bits b = 0, Bits c = 0);

}  // namespace kiln::ir
