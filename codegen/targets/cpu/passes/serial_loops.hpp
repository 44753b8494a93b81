#pragma once

#include "codegen/explain/transcript.hpp"
#include "codegen/targets/cpu/plan/tiling.hpp"

namespace kiln::codegen::cpu {

// Turns loops that vectorise badly into scalar code. In such a loop each unit walks its own range and does little but
// load, as in a sparse matrix product, so the vector form would be all gathers and masks:
//
//   for (k = begin; k < end; ++k)      ->      for each active lane:
//     sum += a[k];                               for (k = begin[lane]; k < end[lane]; ++k) sum[lane] += a[k];
//
// Unlike a user's kernel, the result may contain a `plane_ballot` or a `plane_broadcast` that only some units reach.
ir::Function serialise_loops(const ir::Function& function, const Tiling& tiling, Transcript* transcript);

}  // namespace kiln::codegen::cpu
