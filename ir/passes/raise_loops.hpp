#pragma once

#include <kiln/ir/function.hpp>

namespace kiln::ir {

// Turns each `loop` that counts into a `for`, so that a counter which is kept by hand in a `while_`, or in a file of
// `kir 1`, is optimised as a range is:
//
//   loop (%i = %begin) {                  for %i = %begin below %end step %step wrapping {
//     if %end <= %i { break }      ->       work
//     work                                  continue
//     continue %i + %step                 }
//   }
Function raise_loops(const Function& function);

}  // namespace kiln::ir
