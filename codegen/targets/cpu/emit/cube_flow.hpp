#pragma once

#include "codegen/targets/cpu/emit/frame.hpp"

namespace kiln::codegen::cpu {

// Emits the whole body of a `CpuEntry`. The outer loop runs over the cubes. Inside it, the cube-level `if`s and loops
// are ordinary scalar control flow, and each phase of the `Schedule` is a loop over the cube's planes.
void emit_cubes(Frame& frame);

}  // namespace kiln::codegen::cpu
