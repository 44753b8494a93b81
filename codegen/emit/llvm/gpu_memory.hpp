#pragma once

#include "codegen/emit/llvm/gpu_emitter.hpp"

namespace kiln::codegen {

// Declares a GPU kernel's entry point and arrays, and writes what uses them.
class GpuMemory {
 public:
  // Leaves the builder in the entry block.
  GpuMemory(const GpuKernel& kernel, const GpuIntrinsics& intrinsics, llvm::Module& module, LlvmBuilder& builder);

  [[nodiscard]] llvm::Value* query(const ir::Node& node) const;  // A `read` or a `length`.

  // A load, a store or an atomic, with no regard to its guard unless it `picks_address`. It may leave the builder in
  // another block.
  llvm::Value* access(const ir::Node& node, llvm::ArrayRef<llvm::Value*> operands) const;

 private:
  [[nodiscard]] llvm::Type* stored_type(ir::Type type) const;
  llvm::Function* declare_entry(llvm::Module& module);
  void declare_arrays(llvm::Module& module);
  [[nodiscard]] llvm::Value* zeros(ir::Type type) const;
  llvm::Value* atomic(const ir::Node& node, llvm::Value* pointer, llvm::ArrayRef<llvm::Value*> operands) const;
  llvm::Value* add_keeping_subnormals(llvm::Value* pointer, llvm::Value* term, llvm::SyncScope::ID scope) const;

  const GpuKernel* kernel_;
  const GpuIntrinsics* intrinsics_;
  LlvmBuilder* b_;
  ir::ResourceTable<llvm::Value*> bases_;
  ir::ResourceTable<llvm::Value*> numbers_;  // A scalar, an extent or a buffer's length.
};

}  // namespace kiln::codegen
