#pragma once

#include <string>

#include "codegen/emit/gpu_kernel.hpp"

namespace kiln::codegen::cuda {

// Adds the PTX to the kernel's transcript, with the cubin and the figures that `ptxas` gives for it.
void explain_ptx(const GpuKernel& kernel, const std::string& ptx);

}  // namespace kiln::codegen::cuda
