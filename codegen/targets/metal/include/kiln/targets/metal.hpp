#pragma once

#include <kiln/codegen/compiler.hpp>
#include <kiln/codegen/entry_point.hpp>
#include <kiln/codegen/target.hpp>

#include <cstdint>
#include <string_view>

namespace kiln {

// Writes the Metal Shading Language, and needs nothing installed. The kernel takes the entry point's arguments as one
// block at buffer 0, with each buffer's GPU address in it.
class MetalCompiler {
 public:
  using Representation = codegen::EntryPoint;
  static constexpr std::string_view kLanguage = "msl";
  static constexpr std::string_view kExtension = "metal";
  static constexpr std::uint32_t kPlaneDim = 32;

  struct Options {
    bool source_lines = false;  // Marks the source with the kernel's C++ lines.
  };

  MetalCompiler() : MetalCompiler(Options{}) {}
  explicit MetalCompiler(const Options& options);

  // Throws an `Error`, with the C++ line, if the kernel needs f64 or a 64-bit atomic.
  [[nodiscard]] CompiledKernel<MetalCompiler> compile(const ir::Function& function,
                                                      const Specialisation& specialisation = {}) const;

 private:
  codegen::Target target_;
  bool source_lines_;
};

}  // namespace kiln
