#pragma once

#include <kiln/ir/function.hpp>

namespace kiln::ir {

// Rewrites each 32-bit index `rest + k * unit_pos_x` as that sum in 64 bits, where it cannot wrap. A compiler that
// vectorises across units then sees consecutive accesses, and not gathers. It needs every index that is reached to be
// within its array, and every array to be shorter than `kMaxNarrowLength`.
Function widen_indices(const Function& function);

}  // namespace kiln::ir
