#pragma once

#include <kiln/codegen/gpu_compiler.hpp>
#include "ir/passes/matrices/expand_matrices.hpp"

#include <string_view>
#include <vector>

namespace kiln::codegen {

// A matrix instruction, and how each route reaches it.
struct MatrixUnit {
  ir::MatrixInstruction instruction;
  std::string_view name;       // In PTX, or of the builtin in HIP.
  std::string_view intrinsic;  // LLVM's.
};

// What a `plane_mma` of this target counts.
std::vector<MatrixUnit> matrix_units(const GpuTarget& target, Math math);

}  // namespace kiln::codegen
