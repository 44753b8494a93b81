#pragma once

#include "ir/builder.hpp"

namespace kiln::ir {

// Does an atomic's arithmetic in a loop around `atomic_compare_swap`, on an array of unsigned integers that are as wide
// as its operand. Gives the old element's bits.
Id retry_atomic(Builder& out, Op op, ResourceId array, Ids operands);

}  // namespace kiln::ir
