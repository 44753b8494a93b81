#pragma once

#include "codegen/targets/spirv/shader.hpp"

namespace kiln::codegen::spirv {

// Whether a subgroup instruction means what the operation does. Shuffles and broadcasts do once they are expanded.
bool is_subgroup_operation(ir::Op op, ir::Type type);

Word emit_plane_operation(Shader& shader, const ir::Node& node);

}  // namespace kiln::codegen::spirv
