#pragma once

#include "codegen/targets/cpu/emit/group.hpp"

namespace kiln::codegen::cpu {

// Emits a node that is not control flow for each plane of a group, and stores its result in the group. Planes whose
// inputs are the same share one result.
void emit_operation(Group& group, ir::Id id);

}  // namespace kiln::codegen::cpu
