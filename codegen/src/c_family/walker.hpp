#pragma once

#include <string>

#include "c_family/dialect.hpp"
#include "gpu/kernel.hpp"

namespace kiln::codegen::c_family {

// A whole source file, which needs no header.
std::string print_source(const GpuKernel& kernel, const Dialect& dialect);

}  // namespace kiln::codegen::c_family
