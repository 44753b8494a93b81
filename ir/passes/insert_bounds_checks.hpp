#pragma once

#include "ir/builder.hpp"

namespace kiln::ir {

// Gives every access of a checked kernel a guard that holds its bounds test, and marks the kernel unchecked. Checked or
// not, every index becomes a u32, or a u64 for a buffer if `large_buffers` is set.
Function insert_bounds_checks(const Function& function, bool large_buffers);

// Whether an access has a guard that is its own bounds check, and nothing more.
bool has_bounds_check(const Function& function, const Node& access);

// Adds a load that is safe at any index, for a pass that runs after the checks are explicit. The operands are an index
// and perhaps a guard.
Id add_checked_load(Builder& out, ResourceId array, Ids operands);

}  // namespace kiln::ir
