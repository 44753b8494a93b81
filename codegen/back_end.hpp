#pragma once

#include <kiln/codegen/compiler.hpp>
#include <kiln/codegen/entry_point.hpp>
#include <kiln/codegen/target.hpp>
#include <kiln/ir/function.hpp>
#include <kiln/support/isolated.hpp>

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "codegen/expansions/positions.hpp"
#include "ir/passes/matrices/expand_matrices.hpp"
#include "ir/pipeline.hpp"

// What each folder of codegen/targets/ supplies, and how it is called.
namespace kiln::codegen {

class Transcript;
struct Pass;

// What a compile is told besides the function and the target.
struct CompileOptions {
  Specialisation specialisation{};
  Stage stage = Stage::binary;
  // Off, a back end leaves out any text that its binary is not made from. That can be a third of a compile.
  bool wants_source = true;
  bool source_lines = false;  // Marks the source and the binary with the kernel's C++ lines.
  // Set by kiln's own devices. The kernel may then take more parameters than it declares; see `InteriorSearch`.
  bool launch_finds_interior = false;
  std::vector<std::uint32_t> binding_of{};  // See `WgslCompiler::Options`.
  Transcript* transcript = nullptr;         // Null unless the kernel is being explained.
};

// The result of a compile, for a back end whose machine-readable part is a `Repr`.
template <class Repr>
struct Compiled {
  std::string source;
  Repr repr;
  std::uint64_t shared_bytes = 0;
};

// The part of that which all back ends have in common.
struct Binary {
  std::optional<std::string> bytes{};  // Nothing at `Stage::source`, or if a driver compiles the source.
  EntryPoint entry{};                  // Empty for a back end with a representation of its own.
};
using Code = Compiled<Binary>;

// How a back end's emitter wants its IR, whatever the device.
struct Lowering {
  // Who finds out that a cube is away from the data's edges, and may run a copy of the kernel with no bounds checks.
  enum class Interior : std::uint8_t {
    none,
    by_branch,    // The kernel or its launch; see `ir::branch_on_interior`.
    by_dispatch,  // The emitter's own code; see `ir::specialise_interior`.
  };
  // How planes lie in a cube.
  enum class Planes : std::uint8_t {
    runs_of_units,
    numbered,        // They need not be runs of units, so a unit's place is worked out from its plane's.
    full_subgroups,  // The cube must be one row of whole planes.
    part_subgroups,  // The cube must be one row, and a plane is an aligned part of a wider subgroup.
  };

  Interior interior = Interior::none;
  Planes planes = Planes::runs_of_units;
  ir::Invariants invariants = ir::Invariants::hoisted;
  bool computes_on_lines = false;  // Otherwise a line is only loaded and stored.
  bool unrolls = true;             // The compiler behind it follows a loop's hint to unroll.

  // Null if positions are those of a GPU's thread.
  ir::PositionBasis (*positions)(const ir::Function& function, const Target& target) = nullptr;
  // The back end's own passes.
  std::span<const Pass> grid_passes{};   // These may move work between cubes, so they run before the interior is found.
  std::span<const Pass> first_passes{};  // These run on each copy of the kernel, before its expansions.
  std::span<const Pass> memory_passes{};  // These run once control flow is final.
  std::span<const Pass> loop_passes{};  // These need `for`, so it is kept until they have run, after all optimisation.
  std::span<const Pass> last_passes{};
};

// What the back end's documents call the features that a kernel can be refused for.
struct FeatureNames {
  std::string_view float64 = "f64";
  std::string_view int64 = "64-bit integers";
  std::string_view buffer_atomics64 = "64-bit atomics";
  std::string_view shared_atomics64 = "64-bit atomics";
  std::string_view device_fences = "fences";
  std::string_view subgroups = "subgroups";
};

struct BackEnd {
  std::string_view name;       // What `kiln compile --target` takes.
  std::string_view language;   // The tag of a block of its source.
  std::string_view extension;  // Of a source file, without the dot.
  std::string_view
      arch_prefix;  // What the names of its architectures start with. Empty if they have nothing in common.

  // Throws an `Error`, with the choices, for an unknown architecture or plane width.
  Target (*find)(const TargetOptions& options);
  // Asked only about operations that have an expansion. The emitter must translate all the others.
  bool (*supports)(const Target& target, const Operation& operation);
  // Takes a function from `ir::prepare`.
  Code (*compile)(const ir::Function& function, const Target& target, const CompileOptions& options);
  // Compiles the function of `options.transcript`, and adds the listings and the figures to that.
  void (*explain)(const Target& target, const CompileOptions& options);

  Lowering lowering{};
  FeatureNames feature_names{};
  // Null if the target's `matrix_shapes` say all, because the driver keeps the layout of a matrix to itself.
  std::vector<ir::MatrixInstruction> (*matrix_instructions)(const Target& target, Math math) = nullptr;
  // Text that changes with any compiler that the back end calls. Null if a device supplies that.
  std::string (*compiler_identity)() = nullptr;
};

// Each runs within `support::isolated`, and throws an `Error` with the C++ line if the target cannot take the kernel.
Code compile(const ir::Function& function, const Target& target, const CompileOptions& options = {});
// What a missing vendor's tool prevents becomes a gap in the transcript.
void explain(const Target& target, const Specialisation& specialisation, Transcript& transcript);

// For a back end that has one architecture. Each throws an `Error` unless the options ask for nothing else.
std::string only_arch(const TargetOptions& options, std::string_view arch, std::string_view language);
void check_only_plane_dim(const TargetOptions& options, const Target& target);

// What the public compiler `C` gives for the result of `compile()`.
template <class C, class Compile>
CompiledKernel<C> compile_publicly(const ir::Function& function, const Specialisation& specialisation,
                                   const Compile& compile) {
  return support::isolated(function.nodes.size(), [&] {
    auto compiled = compile();
    return publish<C>(std::move(compiled.source), std::move(compiled.repr), compiled.shared_bytes, function,
                      specialisation);
  });
}

}  // namespace kiln::codegen
