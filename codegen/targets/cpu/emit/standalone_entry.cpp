#include "codegen/targets/cpu/emit/standalone_entry.hpp"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicsAArch64.h>
#include <llvm/IR/IntrinsicsX86.h>
#include <llvm/IR/Module.h>

#include "codegen/emit/llvm/versions.hpp"
#include "codegen/targets/cpu/emit/frame.hpp"

namespace kiln::codegen::cpu {
namespace {

using llvm::Value;
namespace intrinsic = llvm::Intrinsic;

// The counterpart of `support::KernelFloatMode`, around the code that `emit_call` adds.
void in_default_float_mode(llvm::IRBuilder<>& b, bool is_x86, llvm::function_ref<void()> emit_call) {
  if (is_x86) {
    constexpr std::uint32_t kDefaultMxcsr = 0x1f80;
    Value* found = b.CreateAlloca(b.getInt32Ty());
    Value* wanted = b.CreateAlloca(b.getInt32Ty());
    b.CreateStore(b.getInt32(kDefaultMxcsr), wanted);
    llvm_versions::call_intrinsic(b, intrinsic::x86_sse_stmxcsr, {found});
    llvm_versions::call_intrinsic(b, intrinsic::x86_sse_ldmxcsr, {wanted});
    emit_call();
    llvm_versions::call_intrinsic(b, intrinsic::x86_sse_ldmxcsr, {found});
  } else {
    Value* mode = llvm_versions::call_intrinsic(b, intrinsic::aarch64_get_fpcr);
    Value* flags = llvm_versions::call_intrinsic(b, intrinsic::aarch64_get_fpsr);
    llvm_versions::call_intrinsic(b, intrinsic::aarch64_set_fpcr, {b.getInt64(0)});
    emit_call();
    llvm_versions::call_intrinsic(b, intrinsic::aarch64_set_fpcr, {mode});
    llvm_versions::call_intrinsic(b, intrinsic::aarch64_set_fpsr, {flags});
  }
}

// LLVM has no instruction that switches stacks, but an `alloca` subtracts any amount from the stack pointer, modulo
// 2^64. The function then reaches its own variables by the frame pointer, and restores the stack pointer on return.
void move_stack_pointer(llvm::IRBuilder<>& b, Value* scratch, Value* offset) {
  constexpr std::uint64_t kRoomForStore = 32;
  Value* now = b.CreatePtrToInt(b.CreateStackSave(), b.getInt64Ty());
  Value* top = b.CreateAdd(b.CreatePtrToInt(scratch, b.getInt64Ty()), offset);
  Value* distance = b.CreateSelect(b.CreateIsNull(offset), b.getInt64(0), b.CreateSub(now, top));
  Value* room = b.CreateAlloca(b.getInt8Ty(), b.CreateAdd(distance, b.getInt64(kRoomForStore)));
  b.CreateStore(b.getInt8(0), room, /*isVolatile=*/true);  // An `alloca` with no use would be removed.
}

}  // namespace

void add_standalone_entry(llvm::Module& module, const std::string& symbol, std::uint32_t room) {
  llvm::Function* kernel = module.getFunction(symbol);
  kernel->setName(symbol + ".cubes");
  kernel->setLinkage(llvm::Function::InternalLinkage);

  llvm::IRBuilder<> b(module.getContext());
  llvm::SmallVector<llvm::Type*> parameters(kernel->getFunctionType()->params());
  parameters.push_back(b.getInt64Ty());
  llvm::Function* entry = llvm::Function::Create(llvm::FunctionType::get(b.getVoidTy(), parameters, false),
                                                 llvm::Function::ExternalLinkage, symbol, module);
  entry->addFnAttr(llvm::Attribute::NoUnwind);
  b.SetInsertPoint(llvm::BasicBlock::Create(module.getContext(), "entry", entry));
  llvm::SmallVector<Value*> arguments(llvm::make_pointer_range(entry->args()));
  Value* stack_offset = arguments.pop_back_val();
  if (room != 0) {
    Value*& grid = arguments[static_cast<unsigned>(Frame::Parameter::cube_count)];
    Value* with_room = b.CreateAlloca(b.getInt32Ty(), b.getInt32(4));
    for (std::uint32_t axis = 0; axis < 4; ++axis) {
      Value* word = b.getInt32(room);
      if (axis < 3) word = b.CreateLoad(b.getInt32Ty(), b.CreateConstGEP1_32(b.getInt32Ty(), grid, axis));
      b.CreateStore(word, b.CreateConstGEP1_32(b.getInt32Ty(), with_room, axis));
    }
    grid = with_room;
  }
  in_default_float_mode(b, llvm_versions::triple_of(module).isX86(), [&] {
    move_stack_pointer(b, arguments[static_cast<unsigned>(Frame::Parameter::scratch)], stack_offset);
    b.CreateCall(kernel, arguments);
  });
  b.CreateRetVoid();
}

}  // namespace kiln::codegen::cpu
