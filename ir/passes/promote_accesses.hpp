#pragma once

#include <kiln/ir/function.hpp>

namespace kiln::ir {

// Keeps an element in a variable during a loop that keeps updating it:
//
//   for (k ...) c[i] += a[k];      ->      sum = c[i];
//                                          for (k ...) { sum += a[k];  changed = true; }
//                                          if (changed) c[i] = sum;
//
// The array must be `exclusive`, and the loop may reach it only at indices that it does not change and that are known
// to differ. A loop with a barrier or a fence is left alone. Without one, another unit that touched the element during
// the loop would be in a data race, so none can tell that the stores were put off. The function must have had its
// bounds checks inserted and its invariants hoisted.
Function promote_accesses(const Function& function, const ResourceTable<bool>& exclusive);

}  // namespace kiln::ir
