#pragma once

#include <kiln/codegen/gpu_compiler.hpp>

namespace kiln {
namespace codegen::hip {

struct Names {
  static constexpr std::string_view kName = "hip";
  static constexpr std::string_view kLanguage = "hip";
  static constexpr std::string_view kExtension = "hip";
};

}  // namespace codegen::hip

// Writes HIP C++, which HIPRTC compiles.
using HipCompiler = codegen::GpuCompiler<codegen::hip::Names>;

}  // namespace kiln
