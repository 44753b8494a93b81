#pragma once

#include <kiln/ir/function.hpp>

namespace kiln::ir {

// Keeps only what can change a buffer or a matrix, reports, or holds a barrier. That drops unused loads, results and
// loop arguments, stores to arrays that nothing reads, and those arrays. Parameters stay.
Function eliminate_dead_code(const Function& function);

// The same, but every write stays.
Function eliminate_dead_values(const Function& function);

}  // namespace kiln::ir
