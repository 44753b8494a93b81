#pragma once

#include "codegen/back_end.hpp"

namespace kiln {

// Compiles for any `Target`, such as one with a driver's limits or workarounds, which the public compilers do not take.
struct TargetCompiler {
  using Representation = codegen::Binary;
  static constexpr std::string_view kLanguage = "source";
  static constexpr std::string_view kExtension = "txt";

  [[nodiscard]] CompiledKernel<TargetCompiler> compile(const ir::Function& function,
                                                       const Specialisation& specialisation) const {
    return codegen::compile_publicly<TargetCompiler>(
        function, specialisation, [&] { return codegen::compile(function, target, {specialisation}); });
  }

  codegen::Target target;
};

}  // namespace kiln
