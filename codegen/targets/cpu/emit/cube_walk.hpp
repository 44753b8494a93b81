#pragma once

#include "codegen/targets/cpu/emit/frame.hpp"

namespace kiln::codegen::cpu {

// for (i = first; i < end; i += step) body(i), in 64 bits.
void emit_count(Frame& frame, llvm::Value* first, llvm::Value* end, std::uint64_t step, const char* name,
                llvm::function_ref<void(llvm::Value*)> body);

// Loops over the entry's share of the cubes in the plan's order, up to `longest` neighbours along x at a time. `body`
// gets the first one's turn in that order, and how many there are. The frame's position is then the first one's.
void walk_cubes(Frame& frame, std::uint64_t longest,
                llvm::function_ref<void(llvm::Value* turn, llvm::Value* count)> body);

}  // namespace kiln::codegen::cpu
