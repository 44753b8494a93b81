#pragma once

#include <kiln/ir/function.hpp>

namespace kiln::ir {

// For targets whose units compute on scalars. Afterwards a line is only loaded and taken apart by `extract`, or put
// together by `insert`s into a constant and stored; `plane_mma` takes and gives such lines too. Lanes must be
// constants: see `expand_undefined_arithmetic`.
Function scalarise_lines(const Function& function);

}  // namespace kiln::ir
