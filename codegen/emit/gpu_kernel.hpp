#pragma once

#include <kiln/codegen/gpu_compiler.hpp>
#include "ir/analysis/shared_layout.hpp"
#include "codegen/expansions/planes.hpp"
#include "codegen/expansions/small_floats.hpp"
#include <kiln/ir/function.hpp>
#include "ir/passes/branch_on_interior.hpp"

#include <functional>
#include <memory>
#include <optional>

#include "codegen/gpu/architectures.hpp"
#include "codegen/gpu/matrix_units.hpp"

namespace kiln::codegen {

class Transcript;
struct Lowered;

// Who finds out that a cube may skip its bounds checks; see `ir::branch_on_interior`.
enum class InteriorTests : std::uint8_t { none, by_cube, by_launch_or_cube };

// All that the passes need to know of a target and its emitter.
struct GpuProfile {
  std::string name;  // For people.
  std::uint32_t plane_dim;
  std::uint32_t segment_bytes = 32;  // The least that is fetched from a buffer.
  std::uint64_t max_separate_shared_bytes;
  bool source_lines;
  bool numbers_planes = false;      // Its planes need not be runs of units, so a unit's place comes from its plane's.
  bool has_math = false;            // Every function of the C library.
  bool vectorises_units = false;    // It is a CPU's compiler.
  bool is_intels_for_cpus = false;  // docs/opencl.md lists the faults of these two.
  bool may_be_pocl = false;
  bool waits_at_branches = false;           // A load that is under a branch is waited for before the next is issued.
  bool loses_fine_grained_atomics = false;  // In such memory it can only add integers, swap, and compare and swap.
  InteriorTests interior_tests = InteriorTests::none;
  AmdGeneration amd_generation = AmdGeneration::unknown;
  ir::PlaneSupport planes{};
  std::vector<MatrixUnit> matrix_units{};
  ir::SmallFloatSupport has_small_float;

  // Asked of the math functions, and of the operations on integers and float atomics that have an expansion.
  std::function<bool(ir::Op, ir::Type)> has;
};

// A function as a GPU wants it, and all that is decided about it before an emitter starts. Lines are only loaded and
// stored, no arithmetic is undefined, and what the profile lacks has been expanded.
struct GpuKernel {
  struct Array {
    bool is_used = false;
    bool is_written = false;
    bool is_restricted = false;  // Nothing else reaches it while a unit runs.
    std::uint32_t alignment = 1;
  };

  GpuKernel(const GpuProfile& chosen, const ir::Function& prepared, const Specialisation& specialisation,
            Transcript* notes);
  GpuKernel(GpuProfile chosen, Lowered lowered, std::string entry_point, const Specialisation& specialisation,
            Transcript* notes);

  // The lanes of the last plane, or nothing if it is whole.
  [[nodiscard]] std::optional<std::uint64_t> partial_plane_mask() const;

  // Whether a load is to take an element of zeros for its buffer where its guard fails; see `ir::clamp_guarded_loads`.
  [[nodiscard]] bool picks_address(const ir::Node& access) const;

  // The `amd_lane_pattern` of a relative shuffle, and 0 for any other operation or target.
  [[nodiscard]] std::uint32_t lane_pattern(const ir::Node& node) const;

  // Throws an `Error` if `bytes` of arguments are more than `limit`.
  void check_argument_limit(std::uint32_t bytes, std::uint32_t limit) const;

  GpuProfile profile;
  Transcript* transcript;  // Null unless the kernel is being explained.
  bool is_placed_by_planes;
  ir::Function function;
  std::optional<ir::InteriorBox> interior_box;  // Its parameters are the function's last.
  std::string symbol;
  ArgumentLayout arguments;
  ir::ResourceTable<Array> arrays;
  ir::NodeTable<bool> is_volatile;               // Of a load.
  std::optional<ir::SharedLayout> shared_block;  // Nothing if each shared array is declared by itself.
  std::uint64_t shared_bytes = 0;

  // A second entry point with the same parameters, for a launch whose cubes are all in the interior. It may be null.
  std::shared_ptr<const GpuKernel> interior_entry;
};

// For NVIDIA or AMD, where a shared block is dynamic shared memory.
struct VendorKernel : GpuKernel {
  const GpuTarget& target;
};

}  // namespace kiln::codegen
