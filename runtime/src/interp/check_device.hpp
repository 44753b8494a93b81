#pragma once

#include <kiln/runtime/request.hpp>

namespace kiln::runtime {

// Traces a kernel again, and throws an `Error` unless it records what it did the first time. Other devices trace once,
// so a kernel that depends on the host's state would go on using the state of its first launch there.
void check_retrace(const ir::Function& first, const Request& request, const KernelSource& source);

}  // namespace kiln::runtime
