#pragma once

#include <kiln/ir/function.hpp>

namespace kiln::ir {

// Lets a grid be run in pieces. Adds six u32 parameters: where the piece starts along x, y and z, and then the whole
// grid's cube counts.
Function split_grid(const Function& function);

}  // namespace kiln::ir
