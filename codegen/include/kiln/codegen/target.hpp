#pragma once

#include <kiln/ir/matrix.hpp>
#include <kiln/ir/op.hpp>
#include <kiln/ir/options.hpp>
#include <kiln/ir/type.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kiln::codegen {

struct BackEnd;

// What a device can do, where devices differ. The defaults are those of a desktop GPU under a graphics driver. A
// back end turns off what its language cannot express.
struct Features {
  bool float64 = true;
  bool float16 = false;  // With subnormals and special values kept, and rounding to the nearest.
  bool int8 = true;
  bool int16 = true;
  bool int64 = true;
  bool storage8 = true;  // Buffers of 8-bit numbers.
  bool storage16 = true;

  bool buffer_atomics64 = true;
  bool shared_atomics64 = true;
  struct FloatAdds {
    bool f32 = false;
    bool f64 = false;
  };
  FloatAdds buffer_atomic_adds{};  // Only SPIR-V asks. Elsewhere the language decides.
  FloatAdds shared_atomic_adds{};
  bool cube_fences = true;
  bool device_fences = true;

  bool subgroups = true;     // With votes, ballots, shuffles and arithmetic.
  bool reconverges = false;  // VK_KHR_shader_subgroup_uniform_control_flow.
  // What `sync_plane` becomes where only some of a cube's planes reach it.
  enum class PlaneBarrier {
    native,
    needless,  // A plane's units run in step, so a fence will do.
    absent,    // Such a kernel is refused.
  };
  PlaneBarrier plane_barrier = PlaneBarrier::native;
  // If this is not 0, shuffles are cheap only within rows of this many lanes.
  std::uint32_t shuffle_row_lanes = 0;

  bool fuses_fma = true;             // It has an instruction for `fma` that rounds once.
  bool divides_exactly = false;      // Float division and `sqrt` are correctly rounded.
  bool keeps_special_floats = true;  // Signed zeros, infinities and NaN.
  bool keeps_subnormals = false;
  bool sets_rounding = false;  // The code can ask for rounding to nearest even, and need not leave that to the driver.
  bool has_one_nan = false;    // Arithmetic narrower than f64 always gives the same NaN, whatever its operands' were.

  // The products that it has instructions for. Multiples of them are as fast.
  std::vector<MatrixShape> matrix_shapes{};

  // One thread runs a whole cube, plane after plane, as on a CPU.
  bool runs_cubes_on_threads = false;
  // A cube that has started goes on while others wait for it.
  bool cubes_make_progress = false;
  // The least that is fetched from a buffer at once.
  std::uint32_t segment_bytes = 32;
};

struct Limits {
  static constexpr std::uint32_t kNone = UINT32_MAX;

  std::uint32_t cube_units = 1024;
  // A cube that is longer than this along y or z is launched as one row.
  std::uint32_t cube_y = 1024;
  std::uint32_t cube_z = 64;

  std::uint64_t shared_bytes = UINT64_MAX;
  // Shared arrays that need more than this together are placed in one block, where they may overlap in time.
  std::uint64_t separate_shared_bytes = UINT64_MAX;
  std::uint64_t unit_local_bytes = UINT64_MAX;  // Of the local arrays of one unit.
  std::uint64_t cube_local_bytes = UINT64_MAX;  // Of those of all a cube's units.

  std::uint32_t argument_bytes = kNone;
  std::uint32_t inline_argument_bytes = kNone;  // More than this are passed in a buffer.
  std::uint32_t buffers = kNone;

  // How deeply the language lets branches and loops nest.
  std::uint32_t nesting = kNone;
  // The driver runs units as the lanes of a vector, with a stack of masks for branches and another for loops. It
  // ignores whatever nests more deeply than this.
  std::uint32_t mask_stack_depth = kNone;
  // The driver ends a kernel's loops once they have made this many trips in all.
  std::uint32_t loop_trips = kNone;
};

// What the driver, or the compiler behind it, gets wrong or does slowly. Each member names the behaviour, and its
// comment names the pass that avoids it. A device sets those that its driver needs.
struct Workarounds {
  // Floats.
  bool divides_by_reciprocal = false;         // `scale_divisors`
  bool drops_constant_zeros = false;          // `hide_zeros`
  bool drops_derived_zeros = false;           // `hide_zeros`, for zeros that its optimiser finds
  bool reassociates = false;                  // `hide_operands`
  bool rounds_fma_twice = false;              // `expand_fma`
  bool misrounds_f64 = false;                 // `expand_f64_rounding`
  bool misfolds_constant_nans = false;        // `hide_nans`
  bool misfolds_constant_calls = false;       // The SPIR-V emitter hides constant operands of `min` and the like.
  bool mixes_up_half_temporaries = false;     // `expand_small_floats` converts f16 by its bits.
  bool crashes_on_recomputed_floats = false;  // `hide_floats_of_positions`

  // Integers.
  bool miscompiles_bit_merges = false;    // `hide_masks`
  bool loses_sign_of_products = false;    // `hide_shifted_products`
  bool misfolds_signed_integers = false;  // `hide_signed_integers`
  bool misfolds_wide_shifts = false;      // `hide_shift_counts`
  bool misfolds_negations = false;        // `hide_negations`

  // Values that it takes for uniform.
  bool mistakes_merged_values = false;       // `hide_uniform_accesses`, `hide_conditions` and `hide_uniform_starts`
  bool mistakes_divergent_loops = false;     // `hide_uniform_starts`
  bool loads_in_idle_units = false;          // `hide_uniform_indices`
  bool mishandles_uniform_operands = false;  // `hide_uniform_operands`

  // Memory.
  bool waits_at_branches = false;                // `clamp_guarded_loads`
  bool loses_fine_grained_atomics = false;       // `expand_atomics`, in pinned and managed memory
  bool merges_strided_accesses = false;          // `hide_strides`
  bool repeats_loads = false;                    // `find_lasting_loads`
  bool gathers_from_narrow_indices = false;      // `widen_indices`
  bool gathers_from_divergent_counters = false;  // `count_from_zero`
  bool compiles_long_clears_slowly = false;      // `expand_long_clears`
  bool waits_at_cube_fences = false;             // The SPIR-V emitter writes a device's fence instead.

  // Control flow.
  bool needs_vectoriser_for_planes = false;  // `hide_divergent_ends`, and the device reads the compiler's log
  bool runs_spare_lanes = false;             // `pad_cube`
  bool overwrites_loop_results = false;      // `merge_loop_results`
  bool copies_code_after_barriers = false;   // `barrier_prologue`
  bool rejects_subgroup_directive = false;   // The WGSL emitter leaves out `enable subgroups;`.
};

// An operation as a kernel uses it.
struct Operation {
  ir::Op op;
  ir::Type type;  // For a cast to or from a small float, that float.
  Math math = Math::standard;
  bool is_in_shared_memory = false;  // For an atomic.
  std::optional<ir::Bits> amount{};  // For a shuffle, if it is by a constant.
};

// All that decides what a kernel is compiled to. The compiler, a device's properties and the library's plans all read
// this one value.
struct Target {
  // Whether the back end translates the operation as it is. `legalise` writes any other in simpler operations.
  [[nodiscard]] bool supports(const Operation& operation) const;
  [[nodiscard]] bool supports(ir::Op op, ir::Type type) const { return supports({op, type}); }

  const BackEnd* back_end = nullptr;  // Null for the interpreter, which runs every operation as it is.
  std::string name;                   // As an error names it.
  std::string arch{};                 // Such as "sm_90", "znver4" or "vulkan1.3".
  std::uint32_t plane_dim = 0;
  Limits limits{};
  Features features{};
  Workarounds workarounds{};
};

struct TargetOptions {
  std::string arch{};           // Empty for the back end's default.
  std::uint32_t plane_dim = 0;  // 0 for the architecture's default.
};

// Finds a target by the name that `kiln compile --target` takes. Throws an `Error` that lists the choices if there is
// no such back end, architecture or plane width, or that says what this build of kiln lacks.
Target find_target(std::string_view back_end, const TargetOptions& options = {});

}  // namespace kiln::codegen
