#pragma once

#include "codegen/targets/spirv/shader.hpp"

namespace kiln::codegen::spirv {

// An elementwise operation on scalars. `from` is the type of the last operand.
Word emit_elementwise(Shader& shader, ir::Op op, ir::Type from, ir::Type to, const Words& operands);

}  // namespace kiln::codegen::spirv
