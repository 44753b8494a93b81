#pragma once

#include "codegen/targets/cpu/emit/frame.hpp"

namespace kiln::codegen::cpu {

// Emits a `CpuEntry` that chooses between two copies of a kernel: `interior`, for cubes that need no bounds checks, and
// `edge`, for the rest. The frame's function is the `ir::Interior::test` that tells them apart. The entry tests each
// cube, and makes one call for each run of consecutive cubes with the same answer.
void emit_dispatch(Frame& frame, llvm::Function& interior, llvm::Function& edge);

}  // namespace kiln::codegen::cpu
