#pragma once

#include "codegen/targets/cpu/emit/group.hpp"

namespace kiln::codegen::cpu {

// Writes a node that is not control flow for each plane of a group, and defines its value there.
void emit_operation(Group& group, ir::Id id);

}  // namespace kiln::codegen::cpu
