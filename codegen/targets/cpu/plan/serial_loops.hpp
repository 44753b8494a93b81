#pragma once

#include "codegen/explain/transcript.hpp"
#include "codegen/targets/cpu/plan/tiling.hpp"

namespace kiln::codegen::cpu {

// Finds the loops in which each unit walks a range of its own and does little but load, as in a sparse product. In
// lanes that is all gathers and masks, so these run as scalar code for one unit after another. The result may take a
// `plane_ballot` or a `plane_broadcast` where only some units are active.
ir::Function serialise_loops(const ir::Function& function, const Tiling& tiling, Transcript* transcript);

}  // namespace kiln::codegen::cpu
