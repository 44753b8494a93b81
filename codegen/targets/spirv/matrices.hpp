#pragma once

#include "codegen/targets/spirv/resources.hpp"

namespace kiln::codegen::spirv {

// An operation on a tile from `ir::expand_matrices`, by SPV_KHR_cooperative_matrix. A matrix is a variable.
Words emit_matrix_operation(Shader& shader, Resources& resources, const ir::Node& node);

}  // namespace kiln::codegen::spirv
