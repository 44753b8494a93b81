#pragma once

#include <kiln/codegen/arguments.hpp>
#include <kiln/codegen/compiler.hpp>
#include <kiln/codegen/target.hpp>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace kiln {
namespace codegen {

// How to bind a compute shader, whose entry point is `main`. Everything is in group 0.
struct WgslInterface {
  struct Binding {
    std::uint32_t parameter;  // Counts the function's parameters.
    bool writes;              // It is `read_write`, not `read`.
  };

  std::vector<Binding> bindings;  // The storage buffers, from binding 0.

  // If it has fields, the next binding is a uniform buffer of them. An address takes 4 bytes, and says how many of the
  // buffer's scalars lie before it in its binding.
  ArgumentLayout arguments;

  // Empty unless the driver may cut the kernel's loops short. The kernel then takes one more buffer to report that in,
  // and this has an error message for each loop that it can name. See `ir::report_cut_loops`.
  std::string cut_loop_errors{};
};

}  // namespace codegen

// Compiles for WebGPU.
class WgslCompiler {
 public:
  using Representation = codegen::WgslInterface;
  static constexpr std::string_view kLanguage = "wgsl";
  static constexpr std::string_view kExtension = "wgsl";

  struct Options {
    // 4, 8, 16 or 32, and at most the device's least subgroup size. 0 for 4, which every device has.
    std::uint32_t plane_dim = 0;
    bool source_lines = false;  // Puts each statement's C++ line in a comment.

    // Empty if each buffer is a whole binding of its own. Otherwise a buffer may start anywhere in its binding, and
    // this has a number for each buffer parameter: those with the same number share a binding.
    std::vector<std::uint32_t> binding_of{};

    // Neither `float64` nor `int64` is standard WGSL. The language has no barrier for one plane: wgpu's
    // `subgroupBarrier` orders neither buffers nor shared memory. So any `plane_barrier` but `needless` is absent.
    codegen::Features features{};
  };

  WgslCompiler() : WgslCompiler(Options{}) {}
  explicit WgslCompiler(Options options);

  // Throws an `Error`, with the C++ line, if the kernel needs a feature that is lacking.
  [[nodiscard]] CompiledKernel<WgslCompiler> compile(const ir::Function& function,
                                                     const Specialisation& specialisation = {}) const;

 private:
  codegen::Target target_;
  Options options_;
};

}  // namespace kiln
