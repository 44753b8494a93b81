#pragma once

#include <kiln/ir/function.hpp>

#include <llvm/Analysis/InstSimplifyFolder.h>
#include <llvm/IR/IRBuilder.h>

namespace kiln::codegen {

// Folds as it builds, so that a mask that is known to be full costs no instruction.
using LlvmBuilder = llvm::IRBuilder<llvm::InstSimplifyFolder>;

// A bool is an i1.
llvm::Type* lane_type(llvm::LLVMContext& context, ir::Type type);

// `count` lanes: a vector, or the scalar itself for one.
llvm::Type* vector_type(llvm::Type* lane, std::uint32_t count);

llvm::Constant* lane_constant(llvm::LLVMContext& context, ir::Type type, ir::Bits bits);

llvm::GlobalVariable* add_table(llvm::Module& module, const ir::Resource& table, unsigned address_space = 0);

// Passes a value through an empty statement of assembly, so that no optimiser can see where it came from. The value
// must then be in a register of `register_class`, which is a constraint letter such as 'r'.
llvm::CallInst* hide_origin(LlvmBuilder& builder, llvm::Value* value, char register_class);

// An elementwise operation, for any LLVM target, on scalars or on vectors of one length. `from` is the type of the last
// operand. Transcendental functions and undefined arithmetic must have been expanded.
llvm::Value* emit_elementwise(LlvmBuilder& builder, ir::Op op, ir::Type from, ir::Type to,
                              llvm::ArrayRef<llvm::Value*> operands);

}  // namespace kiln::codegen
