#pragma once

#include "codegen/targets/cpu/emit/memory.hpp"

namespace kiln::codegen::cpu {

inline constexpr auto kRelaxed = llvm::AtomicOrdering::Monotonic;

// One atomic operation, as all the lanes of a plane perform it.
struct Atomic {
  ir::Op op;
  Addresses at;
  llvm::Value* values;
  llvm::Value* expected;  // Null except for a compare-and-swap.
  bool is_owned;          // Only this thread can reach the memory, as with a shared array, so no lock is needed.
  bool gives_result;
};

// Returns the identity element of an atomic: the operand with which it changes nothing.
llvm::Value* identity_of(LlvmBuilder& builder, ir::Op atomic, ir::Type type);

// Emits the atomic for the active lanes. Returns their old values, or null unless `gives_result` is set.
llvm::Value* emit_atomic(Frame& frame, const Lanes& lanes, const Atomic& atomic);

}  // namespace kiln::codegen::cpu
