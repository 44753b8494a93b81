#pragma once

#include <kiln/codegen/arguments.hpp>
#include <kiln/codegen/compiler.hpp>
#include <kiln/codegen/target.hpp>
#include <kiln/ir/matrix.hpp>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace kiln {
namespace codegen {

// A compute shader for Vulkan 1.3, whose entry point is `main`. It binds nothing: buffers come as device addresses.
struct SpirvModule {
  std::vector<std::uint32_t> words;
  ArgumentLayout arguments;
  bool spills_arguments = false;  // The push constants hold the address of the arguments, and not the arguments.
  bool uses_planes = false;       // It needs full subgroups of the width that it was compiled for.

  // Empty unless the driver may cut the kernel's loops short. The kernel then takes one more buffer to report that in,
  // and this has an error message for each loop that it can name. See `ir::report_cut_loops`.
  std::string cut_loop_errors{};
};

}  // namespace codegen

// Compiles for Vulkan.
class SpirvCompiler {
 public:
  using Representation = codegen::SpirvModule;
  static constexpr std::string_view kLanguage = "spirv";
  static constexpr std::string_view kExtension = "spvasm";

  struct Options {
    std::uint32_t plane_dim = 0;  // The subgroup size: a power of two from 4 to 64. 0 for 32.
    bool source_lines = false;    // Marks each instruction with its C++ line.
    codegen::Features features{};
  };

  SpirvCompiler() : SpirvCompiler(Options{}) {}
  explicit SpirvCompiler(const Options& options);

  // Throws an `Error`, with the C++ line, if the kernel needs a feature that is lacking.
  [[nodiscard]] CompiledKernel<SpirvCompiler> compile(const ir::Function& function,
                                                      const Specialisation& specialisation = {}) const;

 private:
  codegen::Target target_;
  bool source_lines_;
};

}  // namespace kiln
