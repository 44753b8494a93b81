#pragma once

#include <kiln/codegen/gpu_compiler.hpp>

namespace kiln {
namespace codegen::cuda {

struct Names {
  static constexpr std::string_view kName = "cuda";
  static constexpr std::string_view kLanguage = "cuda";
  static constexpr std::string_view kExtension = "cu";
};

}  // namespace codegen::cuda

// Writes CUDA C++, which NVRTC compiles.
using CudaCompiler = codegen::GpuCompiler<codegen::cuda::Names>;

}  // namespace kiln
