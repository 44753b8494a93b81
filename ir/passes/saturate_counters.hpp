#pragma once

#include <kiln/ir/function.hpp>

namespace kiln::ir {

// A range whose step could carry its counter past the type's largest value has a flag that ends the loop then. This
// stops the counter at that value instead, which leaves the loop one exit: GPU compilers need far fewer registers for
// that. The analyses know only plain sums, so it comes after them.
Function saturate_counters(const Function& function);

}  // namespace kiln::ir
