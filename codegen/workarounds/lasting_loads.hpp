#pragma once

#include <kiln/ir/function.hpp>

namespace kiln::codegen {

// The loads whose value, or what is computed from it, is still needed past a barrier or an end of a loop. PoCL 7 cuts a
// kernel at those places, and does such a load again beyond the cut, whatever has been stored since, unless it is
// volatile. It cannot repeat what goes into a unit's running total, so that is left out, and stays vectorisable.
ir::NodeTable<bool> find_lasting_loads(const ir::Function& function);

}  // namespace kiln::codegen
