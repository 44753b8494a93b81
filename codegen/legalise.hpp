#pragma once

#include <optional>
#include <string>

#include "codegen/back_end.hpp"
#include "ir/passes/branch_on_interior.hpp"

namespace kiln::codegen {

struct Legalised {
  ir::Function kernel{};

  // A copy of the kernel for cubes that are away from the data's edges, with the same parameters and no bounds checks.
  std::optional<ir::Function> interior{};
  // With `Lowering::Interior::by_dispatch`, the function that says whether a cube may run that copy.
  std::optional<ir::Function> interior_test{};
  // With `by_branch`, the box of such cubes that a launch is to find. Its parameters are the kernel's last.
  std::optional<ir::InteriorBox> interior_box{};

  // Empty unless the driver may cut the kernel's loops short. The kernel then takes one more buffer to report that in,
  // and this has an error message for each loop that it can name. See `ir::report_cut_loops`.
  std::string cut_loop_errors{};
};

// Takes a function from `ir::prepare` to one that the target's emitter can translate node by node. It optimises the
// function, expands what the target lacks, and works around the driver's faults. For example, `plane_sum` stays as it
// is for Metal, and becomes a tree of shuffles for the CPU.
//
// Afterwards bounds checks are guards, no arithmetic is undefined, and `target.supports` every node. Throws an `Error`,
// with the C++ line, if the kernel exceeds one of the target's limits or needs a feature that it lacks.
Legalised legalise(const ir::Function& function, const Target& target, const CompileOptions& options = {});

}  // namespace kiln::codegen
