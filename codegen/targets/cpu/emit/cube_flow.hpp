#pragma once

#include "codegen/targets/cpu/emit/frame.hpp"

namespace kiln::codegen::cpu {

// Writes the whole body of a `CpuEntry`: the loop over cubes, the control flow that a cube takes as one, and between
// its barriers the loops over planes.
void emit_cubes(Frame& frame);

}  // namespace kiln::codegen::cpu
