#pragma once

#include <kiln/codegen/arguments.hpp>
#include <kiln/codegen/compiler.hpp>

#include <cstdint>
#include <string>
#include <string_view>

// Compilers for the languages that a driver takes as source. They need nothing installed.
namespace kiln {
namespace codegen {

// How to launch what is compiled from a source.
struct SourceEntry {
  std::string symbol;
  ArgumentLayout arguments;
  CubeDim block;  // The cube, or its units in one row.
};

// What an OpenCL device can do. By default, what desktop GPUs have.
struct OpenClFeatures {
  enum class Processor : std::uint8_t { gpu, cpu, cpu_by_intel };  // The last is any CPU under Intel's runtime.

  bool float64 = true;
  bool atomics64 = true;
  Processor processor = Processor::gpu;
  std::uint32_t argument_bytes = 2048;
  std::uint64_t shared_bytes = 64 << 10;
  bool device_fences = true;  // `memory_scope_device`, for which the source must be built as OpenCL C 2.0 or later.
};

}  // namespace codegen

// The kernel takes the entry's arguments one by one, and after each address a `ulong`: the buffer's offset in scalars.
class OpenClCompiler {
 public:
  using Representation = codegen::SourceEntry;
  static constexpr std::string_view kLanguage = "opencl";
  static constexpr std::string_view kExtension = "cl";

  struct Options {
    std::uint32_t plane_dim = 0;  // The sub-group size: a power of two from 4 to 64, or 1 to use none. 0 for 16.
    bool source_lines = false;    // Marks the source with the kernel's C++ lines.
    codegen::OpenClFeatures features{};
    std::string device_name = "the target";  // For errors.
  };

  OpenClCompiler() : OpenClCompiler(Options{}) {}
  explicit OpenClCompiler(Options options);

  // Throws an `Error`, with the C++ line, if the kernel needs a feature that is lacking.
  [[nodiscard]] CompiledKernel<OpenClCompiler> compile(const ir::Function& function,
                                                       const Specialisation& specialisation = {}) const;

 private:
  Options options_;
};

// The kernel takes the entry's arguments as one block at buffer 0, with each buffer's GPU address in it.
class MetalCompiler {
 public:
  using Representation = codegen::SourceEntry;
  static constexpr std::string_view kLanguage = "msl";
  static constexpr std::string_view kExtension = "metal";
  static constexpr std::uint32_t kPlaneDim = 32;

  struct Options {
    bool source_lines = false;  // Marks the source with the kernel's C++ lines.
  };

  MetalCompiler() : MetalCompiler(Options{}) {}
  explicit MetalCompiler(Options options) : options_(options) {}

  // Throws an `Error`, with the C++ line, if the kernel needs f64 or a 64-bit atomic.
  [[nodiscard]] CompiledKernel<MetalCompiler> compile(const ir::Function& function,
                                                      const Specialisation& specialisation = {}) const;

 private:
  Options options_;
};

}  // namespace kiln
