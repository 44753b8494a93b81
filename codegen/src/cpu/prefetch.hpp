#pragma once

#include "cpu/group.hpp"

namespace kiln::codegen::cpu {

// Ahead of a loop that walks through buffers for one unit, asks for the data that later units will walk through.
// Scattered loads in the same loop keep the hardware from seeing those streams.
void prefetch_walks(Group& group, ir::Id loop);

}  // namespace kiln::codegen::cpu
