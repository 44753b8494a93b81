#pragma once

#include <string>
#include <vector>

#include "c_family/memory.hpp"

namespace kiln::codegen::c_family {

// Statements that follow a kernel's declarations, and steer PoCL 7 round two faults. Other runtimes do not see them.
std::vector<std::string> pocl_workarounds(const GpuKernel& kernel, const Memory& memory);

}  // namespace kiln::codegen::c_family
