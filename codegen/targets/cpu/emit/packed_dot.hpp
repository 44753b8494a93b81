#pragma once

#include "codegen/targets/cpu/emit/frame.hpp"

namespace kiln::codegen::cpu {

// Emits `packed_dot` of three scalars or vectors of i32, with the processor's instructions for products of bytes.
llvm::Value* emit_packed_dot(Frame& frame, bool is_signed, llvm::ArrayRef<llvm::Value*> operands);

}  // namespace kiln::codegen::cpu
