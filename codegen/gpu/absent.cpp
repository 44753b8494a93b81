// What stands for the parts that a build leaves out.
#include "codegen/emit/vendor_compiler.hpp"
#include <kiln/support/error.hpp>

#include <fmt/format.h>

#include "codegen/emit/llvm/disassembler.hpp"
#include "codegen/emit/llvm/gpu_routes.hpp"
#include "codegen/emit/llvm/target_machine.hpp"

namespace kiln::codegen {
namespace {

[[maybe_unused, noreturn]] void refuse(std::string_view option, std::string_view needs) {
  throw Error(fmt::format("kiln was built with {} off; it needs {}", option, needs));
}

}  // namespace

#ifndef KILN_HAS_CUDA
const NvrtcAbilities& nvrtc_abilities() { refuse("KILN_CUDA", "the CUDA toolkit's headers"); }
std::string nvrtc_identity() { refuse("KILN_CUDA", "the CUDA toolkit's headers"); }
std::string run_nvrtc(const VendorSource& /*source*/, const GpuOptions& /*options*/) {
  refuse("KILN_CUDA", "the CUDA toolkit's headers");
}
std::string assemble_ptx(const std::string& /*ptx*/, const std::string& /*arch*/, std::string* /*report*/) {
  refuse("KILN_CUDA", "the CUDA toolkit's headers");
}
std::string nvidia_occupancy(const GpuTarget& /*target*/, const NvidiaUsage& /*usage*/) {
  refuse("KILN_CUDA", "the CUDA toolkit's headers");
}
#endif

#ifndef KILN_HAS_HIP
void check_hiprtc_knows(const std::string& /*arch*/) { refuse("KILN_HIP", "HIP's headers"); }
std::string hiprtc_identity() { refuse("KILN_HIP", "HIP's headers"); }
std::string run_hiprtc(const VendorSource& /*source*/, const GpuOptions& /*options*/) {
  refuse("KILN_HIP", "HIP's headers");
}
#endif

#if !defined(KILN_HAS_CPU) && !defined(KILN_HAS_NVPTX) && !defined(KILN_HAS_AMDGPU)
std::string llvm_identity() { return "no LLVM"; }
ir::Listing disassemble(std::string_view /*file*/, const MachineName& /*machine*/) { refuse("KILN_AMDGPU", "LLVM 22"); }
#endif

#ifndef KILN_HAS_NVPTX
std::string find_libdevice() { return {}; }
GpuOutput emit_nvptx(const VendorKernel& /*kernel*/) { refuse("KILN_NVPTX", "LLVM 22"); }
#endif

#ifndef KILN_HAS_AMDGPU
GpuOutput emit_amdgpu(const VendorKernel& /*kernel*/) { refuse("KILN_AMDGPU", "LLVM 22 and LLD's libraries"); }
#endif

}  // namespace kiln::codegen
