#pragma once

#include <kiln/ir/function.hpp>

namespace kiln::ir {

// Gives every access of a checked kernel a guard that holds its bounds test, and marks the kernel unchecked. Checked or
// not, every index becomes a u32, or a u64 for a buffer if `large_buffers` is set.
Function insert_bounds_checks(const Function& function, bool large_buffers);

}  // namespace kiln::ir
