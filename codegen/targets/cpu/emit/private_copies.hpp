#pragma once

#include "codegen/targets/cpu/emit/frame.hpp"

namespace kiln::codegen::cpu {

// Emits a `CpuEntry` that makes the private copies of the plan's tallies, calls `cubes`, and merges the copies. The
// frame's function is the one that the tallies were found in. The scratch is laid out as:
//
//   the room for the copies | the copies' addresses | the scratch of `cubes`
//
// Returns the bytes that the addresses take.
std::uint64_t emit_private_copies(Frame& frame, llvm::Function& cubes);

}  // namespace kiln::codegen::cpu
