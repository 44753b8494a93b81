#pragma once

#include "codegen/targets/cpu/emit/frame.hpp"

namespace kiln::codegen::cpu {

// Emits `for (i = first; i < end; i += step) body(i)`, with a 64-bit counter.
void emit_count(Frame& frame, llvm::Value* first, llvm::Value* end, std::uint64_t step, const char* name,
                llvm::function_ref<void(llvm::Value*)> body);

// Emits the loop over the entry's range of cubes, in the order of the plan's `Traversal`. Each iteration takes up to
// `longest` cubes that are adjacent along x. `body` receives the first cube's number in that order (`turn`) and the
// number of cubes, and `frame.cube_pos` holds the first cube's position.
void walk_cubes(Frame& frame, std::uint64_t longest,
                llvm::function_ref<void(llvm::Value* turn, llvm::Value* count)> body);

}  // namespace kiln::codegen::cpu
