#pragma once

#include "cpu/memory.hpp"

namespace kiln::codegen::cpu {

struct Atomic {
  ir::Op op;
  Addresses at;
  llvm::Value* values;
  llvm::Value* expected;  // Only of a compare-and-swap.
  bool is_shared;         // One thread runs the whole cube, so its shared memory needs no lock.
  bool gives_result;
};

// Gives the old values, or null if they are not wanted.
llvm::Value* emit_atomic(Frame& frame, const Lanes& lanes, const Atomic& atomic);

}  // namespace kiln::codegen::cpu
