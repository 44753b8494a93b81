#pragma once

#include "codegen/targets/cpu/emit/group.hpp"

namespace kiln::codegen::cpu {

// Writes one trip of a phase's loop over planes: fetches what earlier phases left, runs the nodes, with masks where
// units part ways, and leaves what later phases need.
void emit_phase_body(Group& group, const Phase& phase);

}  // namespace kiln::codegen::cpu
