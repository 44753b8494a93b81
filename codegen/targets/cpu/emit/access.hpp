#pragma once

#include "codegen/targets/cpu/emit/group.hpp"

namespace kiln::codegen::cpu {

// Emits a load, a store, an atomic or a `clear` for plane `part` of a group. Returns its result, or null if it has
// none.
llvm::Value* emit_access(Group& group, ir::Id id, std::uint32_t part);

}  // namespace kiln::codegen::cpu
