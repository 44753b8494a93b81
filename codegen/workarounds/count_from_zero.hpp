#pragma once

#include <kiln/ir/function.hpp>

namespace kiln::ir {

// Rewrites each `for` whose counter has a uniform step, but starts at a different value in each unit, to count from
// zero:
//
//   for (i = start; i < n; i += step)      ->      for (k = 0; (i = start + k) < n; k += step)
//
// The new counter is uniform, so `widen_indices` can see that neighbouring units keep accessing neighbouring elements.
Function count_from_zero(const Function& function);

}  // namespace kiln::ir
