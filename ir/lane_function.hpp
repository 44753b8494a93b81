#pragma once

#include <kiln/ir/op.hpp>
#include <kiln/ir/type.hpp>

namespace kiln::ir {

using LaneFunction = Bits (*)(Bits a, Bits b, Bits c);

// `evaluate` for one operation and its types, for a caller that chooses once and evaluates often.
LaneFunction lane_function(Op op, Scalar result, Scalar operand);

}  // namespace kiln::ir
