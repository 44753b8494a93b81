#pragma once

#include <kiln/codegen/arguments.hpp>
#include <kiln/codegen/compiler.hpp>
#include <kiln/codegen/control_flow_limits.hpp>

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

// What a WebGPU device can do. By default, all that wgpu offers on a desktop GPU.
struct WgslFeatures {
  bool float64 = true;  // Neither this nor `int64` is standard WGSL.
  bool int64 = true;
  bool subgroups = true;
  bool enables_subgroups = true;  // It wants `enable subgroups;`, which wgpu refuses.

  // What `sync_plane` is where only some of a cube's planes reach it. wgpu's `subgroupBarrier` cannot serve: it
  // orders neither buffers nor shared memory, and drivers do move loads across it.
  enum class PlaneBarrier : std::uint8_t {
    absent,
    needless,  // A subgroup runs in step.
  };
  PlaneBarrier plane_barrier = PlaneBarrier::absent;

  bool fuses_fma = true;
  bool is_lavapipe = false;  // Whose known faults are then avoided.
  std::uint32_t storage_buffers = UINT32_MAX;
  bool folds_signed_integers = true;  // The driver's optimiser gets `abs`, and comparisons of a widened i32, right.
  bool folds_wide_shifts = true;      // And it gets a 64-bit shift by -32 right.
  ControlFlowLimits control_flow{};

  // How deeply statements may nest. WGSL allows 127 levels, but Chromium counts a statement and its braces as two.
  std::uint32_t nesting = 63;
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

    codegen::WgslFeatures features{};
    std::string device_name = "the target";  // For errors.
  };

  WgslCompiler() : WgslCompiler(Options{}) {}
  explicit WgslCompiler(Options options);

  // Throws an `Error`, with the C++ line, if the kernel needs a feature that is lacking.
  [[nodiscard]] CompiledKernel<WgslCompiler> compile(const ir::Function& function,
                                                     const Specialisation& specialisation = {}) const;

 private:
  Options options_;
};

}  // namespace kiln
