#pragma once

#include <kiln/codegen/compiler.hpp>
#include <kiln/codegen/entry_point.hpp>
#include <kiln/codegen/target.hpp>

#include <cstdint>
#include <string_view>

namespace kiln {

// Writes OpenCL C, and needs nothing installed. The kernel takes the entry point's arguments one by one, and after each
// address a `ulong`: the buffer's offset in scalars.
class OpenClCompiler {
 public:
  using Representation = codegen::EntryPoint;
  static constexpr std::string_view kLanguage = "opencl";
  static constexpr std::string_view kExtension = "cl";

  struct Options {
    std::uint32_t plane_dim = 0;   // The sub-group size: a power of two from 4 to 64, or 1 to use none. 0 for 16.
    bool source_lines = false;     // Marks the source with the kernel's C++ lines.
    codegen::Features features{};  // With `device_fences`, the source may have to be built as OpenCL C 2.0 or later.
  };

  OpenClCompiler() : OpenClCompiler(Options{}) {}
  explicit OpenClCompiler(const Options& options);

  // Throws an `Error`, with the C++ line, if the kernel needs a feature that is lacking.
  [[nodiscard]] CompiledKernel<OpenClCompiler> compile(const ir::Function& function,
                                                       const Specialisation& specialisation = {}) const;

 private:
  codegen::Target target_;
  bool source_lines_;
};

}  // namespace kiln
