#pragma once

#include <string>

#include "codegen/emit/gpu_kernel.hpp"
#include "codegen/emit/llvm/target_machine.hpp"

namespace kiln::codegen {

struct GpuOutput {
  std::string source;
  std::string image;  // Empty at `GpuStage::source`.
};

// The path of NVIDIA's math library for LLVM. Empty if there is none, or KILN_LIBDEVICE is "off".
std::string find_libdevice();

inline MachineName amd_machine(const GpuTarget& target) {
  return {"amdgcn-amd-amdhsa", target.options.arch, "+wavefrontsize" + std::to_string(target.plane_dim)};
}

GpuOutput emit_nvptx(const VendorKernel& kernel);
GpuOutput emit_amdgpu(const VendorKernel& kernel);

}  // namespace kiln::codegen
