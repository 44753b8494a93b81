#pragma once

#include "codegen/targets/cpu/emit/memory.hpp"

namespace kiln::codegen::cpu {

struct Atomic {
  ir::Op op;
  Addresses at;
  llvm::Value* values;
  llvm::Value* expected;  // Only of a compare-and-swap.
  bool is_owned;          // By this thread, as a cube's shared memory is. It needs no lock.
  bool gives_result;
};

// The atomic that makes one update of several of this kind, in any order. Nothing for a swap or any other access.
std::optional<ir::Op> merge_of(ir::Op access);

// The value with which an integer atomic changes nothing.
llvm::Value* identity_of(LlvmBuilder& builder, ir::Op atomic, ir::Type type);

// Gives the old values, or null if they are not wanted.
llvm::Value* emit_atomic(Frame& frame, const Lanes& lanes, const Atomic& atomic);

}  // namespace kiln::codegen::cpu
