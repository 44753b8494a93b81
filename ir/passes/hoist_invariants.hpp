#pragma once

#include <kiln/ir/function.hpp>

namespace kiln::ir {

// Moves each pure node out of the loops that cannot change it. A costly node stays under the `if` that holds it.
Function hoist_invariants(const Function& function);

// The same, and also moves each load out of the loops that cannot change its element. `exclusive` marks the arrays that
// overlap no other. A load that moves gets a bounds check, since the loop might not have made it. The function must
// have had its bounds checks inserted.
Function hoist_loads(const Function& function, const ResourceTable<bool>& exclusive);

}  // namespace kiln::ir
