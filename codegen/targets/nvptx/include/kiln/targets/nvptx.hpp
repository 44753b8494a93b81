#pragma once

#include <kiln/codegen/gpu_compiler.hpp>

namespace kiln {
namespace codegen::nvptx {

struct Names {
  static constexpr std::string_view kName = "nvptx";
  static constexpr std::string_view kLanguage = "ptx";
  static constexpr std::string_view kExtension = "ptx";
};

}  // namespace codegen::nvptx

// Writes PTX with LLVM, which the driver or nvJitLink assembles.
using NvptxCompiler = codegen::GpuCompiler<codegen::nvptx::Names>;

}  // namespace kiln
