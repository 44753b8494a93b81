#pragma once

#include <kiln/ir/function.hpp>

#include "codegen/targets/cpu/plan/tiling.hpp"

namespace kiln::codegen::cpu {

// Moves a load out of the `if`s around it, up to an earlier load of a neighbouring element. For example, the tests of
// `x >= box[4 * i] && y >= box[4 * i + 1]` then need no branch, and their loads form a bundle. The element is most
// likely in a cache line that has just been fetched. The array must be one that the kernel cannot change, and the load
// gets a bounds check, so making it early is safe.
ir::Function hoist_neighbour_loads(const ir::Function& function, const Tiling& tiling,
                                   const ir::ResourceTable<bool>& exclusive);

}  // namespace kiln::codegen::cpu
