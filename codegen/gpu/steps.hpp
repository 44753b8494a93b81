#pragma once

#include "codegen/emit/vendor_compiler.hpp"

#include "codegen/emit/gpu_kernel.hpp"
#include "codegen/emit/llvm/gpu_routes.hpp"

// The steps of `compile_for_gpu`, which explaining a kernel takes one at a time.
namespace kiln::codegen {

// Throws an `Error` if the kernel exceeds the target's limits.
VendorKernel prepare_gpu_kernel(const GpuTarget& target, const ir::Function& function,
                                const Specialisation& specialisation, Transcript* transcript);

GpuOutput emit_for_route(const VendorKernel& kernel);

// On generated source, with the options that it needs.
std::string run_vendor_compiler(VendorSource source, GpuRoute route, const GpuOptions& options);

}  // namespace kiln::codegen
