#pragma once

#include <kiln/ir/function.hpp>

namespace kiln::codegen {

// Marks the loads whose value, or a value computed from it, is still needed after a barrier or a loop's boundary. PoCL
// 7 splits a kernel at those places, and repeats such a load after the split even if the memory has changed since. The
// emitter prevents that by making the marked loads volatile. A load that only feeds a unit's running total cannot be
// repeated, so it is not marked, and can still be vectorised.
ir::NodeTable<bool> find_lasting_loads(const ir::Function& function);

}  // namespace kiln::codegen
