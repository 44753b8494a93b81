#pragma once

#include <kiln/ir/function.hpp>

namespace kiln::ir {

// Holds each integer of 8 or 16 bits as the 32-bit one of the same value, in local arrays, tables and scalars too. It
// must follow `expand_to_words`, and the expansions of small floats and of integer, bit and undefined operations.
Function widen_integers(const Function& function);

}  // namespace kiln::ir
