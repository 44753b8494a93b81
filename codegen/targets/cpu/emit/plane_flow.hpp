#pragma once

#include "codegen/targets/cpu/emit/group.hpp"

namespace kiln::codegen::cpu {

// Emits the body of a phase's loop over planes, for one group. It loads the values that earlier phases saved, emits the
// nodes, with masks where control flow diverges, and saves the values that later phases need.
void emit_phase_body(Group& group, const Phase& phase);

}  // namespace kiln::codegen::cpu
