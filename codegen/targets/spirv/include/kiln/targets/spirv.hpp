#pragma once

#include <kiln/codegen/arguments.hpp>
#include <kiln/codegen/compiler.hpp>
#include <kiln/codegen/control_flow_limits.hpp>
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

// What a Vulkan device can do, beyond what Vulkan 1.3 requires. By default, what desktop GPUs have.
struct SpirvFeatures {
  bool float64 = true;
  bool float16 = false;  // With subnormals and special values kept, and rounding to the nearest.
  bool int8 = true;
  bool int16 = true;
  bool int64 = true;
  bool storage8 = true;
  bool storage16 = true;
  bool buffer_atomics64 = true;
  bool shared_atomics64 = true;
  bool subgroups = true;  // With votes, ballots, shuffles and arithmetic.
  struct FloatAdds {
    bool f32 = false;
    bool f64 = false;
  };
  FloatAdds buffer_atomic_adds{};
  FloatAdds shared_atomic_adds{};
  bool keeps_special_floats = true;  // Signed zeros, infinities and NaN, when asked to.
  bool keeps_subnormals = false;
  bool sets_rounding = false;  // To nearest even, which is then not left to the driver.
  bool reconverges = false;    // VK_KHR_shader_subgroup_uniform_control_flow.
  bool fuses_fma = true;
  bool rounds_f64 = true;             // Its `round` and the like are right for every f64.
  bool has_subgroup_barriers = true;  // Without them, a subgroup must run in step.
  bool has_workgroup_fences = true;   // That do not also wait for the workgroup.
  bool respects_zeros = true;         // Those that its own optimiser finds, in float arithmetic.
  bool merges_bits = true;            // It gets `(x & K) | (y & ~K)` right.
  bool shifts_products = true;        // It keeps the sign of a 64-bit product of 16-bit numbers that is shifted right.
  bool folds_signed_integers = true;  // Its optimiser gets `abs`, and comparisons of a widened i32, right.
  bool folds_wide_shifts = true;      // And it gets a 64-bit shift by -32 right.
  bool masks_uniform_loads = true;    // It skips a load that no unit makes, even if all would have the same address.
  std::uint32_t push_constant_bytes = 128;
  std::vector<MatrixShape>
      matrix_shapes{};            // Of VK_KHR_cooperative_matrix, for a subgroup. f16 in them needs no `float16`.
  bool stops_spare_lanes = true;  // Those of a subgroup that the workgroup does not fill.
  ControlFlowLimits control_flow{};
  bool propagates_constants = true;    // Its optimiser does so rightly through GLSL's `min`, `sqrt` and the like.
  bool takes_uniform_operands = true;  // In roots and 64-bit atomics; see `ir::hide_uniform_operands`.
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
    codegen::SpirvFeatures features{};
    std::string device_name = "the target";  // For errors.
  };

  SpirvCompiler() : SpirvCompiler(Options{}) {}
  explicit SpirvCompiler(Options options);

  // Throws an `Error`, with the C++ line, if the kernel needs a feature that is lacking.
  [[nodiscard]] CompiledKernel<SpirvCompiler> compile(const ir::Function& function,
                                                      const Specialisation& specialisation = {}) const;

 private:
  Options options_;
};

}  // namespace kiln
