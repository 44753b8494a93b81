#pragma once

#include <kiln/codegen/gpu_compiler.hpp>

namespace kiln {
namespace codegen::amdgpu {

struct Names {
  static constexpr std::string_view kName = "amdgpu";
  static constexpr std::string_view kLanguage = "gcn";
  static constexpr std::string_view kExtension = "s";
};

}  // namespace codegen::amdgpu

// Writes a code object for an AMD GPU with LLVM and LLD.
using AmdgpuCompiler = codegen::GpuCompiler<codegen::amdgpu::Names>;

}  // namespace kiln
