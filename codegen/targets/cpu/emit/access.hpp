#pragma once

#include "codegen/targets/cpu/emit/group.hpp"

namespace kiln::codegen::cpu {

// Writes a load, a store, an atomic or a `clear` for one plane of a group. Gives the value, if there is one.
llvm::Value* emit_access(Group& group, ir::Id id, std::uint32_t part);

}  // namespace kiln::codegen::cpu
