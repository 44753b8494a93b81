#pragma once

#include <kiln/ir/function.hpp>

#include "codegen/targets/cpu/plan/tiling.hpp"

namespace kiln::codegen::cpu {

// Stores a shared array by columns if most of its accesses go down a column or a diagonal. For example, the units of a
// wavefront over `tile[y * 17 + x]` are 16 elements apart. With element `i` kept at `i % 16 * rows + i / 16` they are
// neighbours, and each gather or scatter becomes a vector move. No kernel can observe where an element is kept.
ir::Function transpose_shared_arrays(const ir::Function& function, const Tiling& tiling);

}  // namespace kiln::codegen::cpu
