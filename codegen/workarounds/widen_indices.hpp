#pragma once

#include <kiln/ir/function.hpp>

namespace kiln::ir {

// Rewrites each 32-bit index of the form `rest + k * unit_pos_x` as the same sum in 64 bits, which cannot wrap. A
// compiler that vectorises across units can then use consecutive accesses instead of gathers. This is valid only if
// every access that runs is in bounds, and every array is shorter than `kMaxNarrowLength`.
Function widen_indices(const Function& function);

}  // namespace kiln::ir
