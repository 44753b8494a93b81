#pragma once

#include "codegen/targets/cpu/emit/group.hpp"

namespace kiln::codegen::cpu {

// Emits what a member of a `Bundle` stands for, for all the planes of a group. The first load that is reached defines
// the values of all, and the last store makes them all. The other members emit nothing.
void emit_bundled_access(Group& group, ir::Id id, const Bundle& bundle);

}  // namespace kiln::codegen::cpu
