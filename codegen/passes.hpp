#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "codegen/back_end.hpp"
#include "ir/pipeline.hpp"

// Every pass by its name, with the settings that a target gives it. `legalise` and `kiln opt` both run them from here.
namespace kiln::codegen {

// What the passes may ask about one compile.
struct PassContext {
  // Takes the function as it is before any expansion.
  PassContext(const ir::Function& function, const Target& chosen, const CompileOptions& given);

  const Target& target;
  const CompileOptions& options;
  bool uses_planes;

  // How the cube is launched.
  ir::PositionBasis positions;
  std::uint32_t launched_units;  // With any that pad it.
  bool has_partial_plane;        // The padding is to fill a subgroup that the kernel uses as a plane.
};

struct Pass {
  std::string_view name;
  ir::Function (*run)(const ir::Function& function, const PassContext& context);
  // The pass whose work this one relies on, if any. That one may name another in turn.
  std::string_view follows{};
  bool needs_plain_loops = false;  // It knows no `for`, and so also follows `expand_for_loops`.
  bool skips_edge = false;  // It trades code size for speed, which does not pay in the copy for the edge's cubes.
};

// Those that all targets share, and then the back end's own.
std::vector<const Pass*> passes_of(const BackEnd& back_end);

// Throws an `Error` that lists the passes if there is none of that name.
const Pass& find_pass(std::string_view name, const BackEnd& back_end);

// Runs the named passes in order, each after any that it `follows` and that has not run yet. `observer` is told
// of them all.
ir::Function run_passes(ir::Function function, std::span<const std::string> names, const Target& target,
                        const ir::PassObserver& observer = {});

// The target's matrix instructions. A `plane_mma` names one by its index.
std::vector<ir::MatrixInstruction> matrix_instructions(const Target& target, Math math);

}  // namespace kiln::codegen
