#pragma once

#include <kiln/ir/function.hpp>

#include "codegen/targets/cpu/plan/tiling.hpp"

namespace kiln::codegen::cpu {

// Splits a loop into the trips that all units make, which need no mask, and the rest:
//
//   for (i = unit; i < n; i += 256)      ->      for (k = 0; k + 255 < n; k += 256) { body(unit + k); }
//     body(i);                                   for (i = unit + k; i < n; i += 256) body(i);
//
// A test in the body such as `base + k * 256 + unit < n`, and a bounds check of that form, is treated likewise: the
// first loop assumes it, and ends at the first trip in which some unit might fail it.
//
// Where the units step through memory side by side, as in a grid-stride loop, the first loop also gets a barrier. All
// planes then make one trip before any makes the next, and so touch memory in order. That is safe because the whole
// cube reaches the loop and agrees on its count, and because a barrier only removes orders of execution that were
// allowed before.
ir::Function split_full_trips(const ir::Function& function, const Tiling& tiling);

}  // namespace kiln::codegen::cpu
