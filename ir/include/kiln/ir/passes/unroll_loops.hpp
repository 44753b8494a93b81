#pragma once

#include <kiln/ir/function.hpp>

namespace kiln::ir {

// Replaces each short counted loop by copies of its body, which lets local arrays that it indexes become values.
Function unroll_loops(const Function& function);

}  // namespace kiln::ir
