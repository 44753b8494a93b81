#pragma once

#include "codegen/targets/cpu/emit/frame.hpp"

namespace kiln::codegen::cpu {

// Writes a `CpuEntry` that hands each run of cubes on to one of two others. The frame's function is an
// `ir::Interior::test`.
void emit_dispatch(Frame& frame, llvm::Function& interior, llvm::Function& edge);

}  // namespace kiln::codegen::cpu
