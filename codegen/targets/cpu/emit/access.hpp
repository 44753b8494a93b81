#pragma once

#include "codegen/targets/cpu/emit/group.hpp"

namespace kiln::codegen::cpu {

// Emits a load, a store, an atomic or a `clear` for plane `part` of a group. Returns its result, or null if it has
// none.
llvm::Value* emit_access(Group& group, ir::Id id, std::uint32_t part);

// Emits an atomic that `can_combine`, and whose index is the same in the whole cube, as one update for the whole group.
void emit_atomic_of_group(Group& group, ir::Id id);

}  // namespace kiln::codegen::cpu
