#pragma once

#include <string>

#include "codegen/emit/c_family/dialect.hpp"
#include "codegen/emit/gpu_kernel.hpp"

namespace kiln::codegen::c_family {

// A whole source file, which needs no header.
std::string print_source(const GpuKernel& kernel, const Dialect& dialect);

}  // namespace kiln::codegen::c_family
