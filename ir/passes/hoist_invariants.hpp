#pragma once

#include <kiln/ir/function.hpp>

namespace kiln::ir {

// Moves each pure node out of the loops that cannot change it. A costly node stays under the `if` that holds it.
Function hoist_invariants(const Function& function);

}  // namespace kiln::ir
