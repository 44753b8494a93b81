#pragma once

#include <string_view>

#include "codegen/emit/gpu_kernel.hpp"
#include "codegen/emit/llvm/target_machine.hpp"

namespace kiln::codegen::hip {

// What LLVM calls the GPU.
inline MachineName llvm_name(const Target& target) {
  return {"amdgcn-amd-amdhsa", target.arch, "+wavefrontsize" + std::to_string(target.plane_dim)};
}

// Each adds the registers, spills and occupancy to the kernel's transcript.
void read_compiler_remarks(const GpuKernel& kernel, std::string_view log);
void read_assembly_comments(const GpuKernel& kernel, std::string_view assembly);

}  // namespace kiln::codegen::hip
