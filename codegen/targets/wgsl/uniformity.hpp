#pragma once

#include <kiln/ir/function.hpp>

namespace kiln::codegen::wgsl {

// WGSL refuses a barrier unless its own analysis finds the control flow uniform, and that is coarser than kiln's. It
// takes loads for uniform only from `constant_arrays`, and does not see units meet again after a `continue`.
//
// So a condition that it would doubt passes through a shared word, and such a `continue` becomes a `break` from a loop
// of one trip. The only `uniform_load` left is of that word, and stands for `workgroupUniformLoad` with its barriers.
ir::Function prove_uniformity(const ir::Function& function, const ir::ResourceTable<bool>& constant_arrays);

}  // namespace kiln::codegen::wgsl
