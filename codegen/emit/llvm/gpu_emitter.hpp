#pragma once

#include "codegen/emit/gpu_kernel.hpp"
#include "codegen/emit/llvm/arithmetic.hpp"

namespace kiln::codegen {

// Both vendors number these address spaces alike.
inline constexpr unsigned kGlobalSpace = 1;
inline constexpr unsigned kSharedSpace = 3;

// What one GPU vendor's LLVM back end does its own way.
class GpuIntrinsics {
 public:
  GpuIntrinsics() = default;
  GpuIntrinsics(const GpuIntrinsics&) = delete;
  GpuIntrinsics& operator=(const GpuIntrinsics&) = delete;
  virtual ~GpuIntrinsics() = default;

  // Gives the entry point its calling convention and block size.
  virtual void mark_kernel(llvm::Function& entry) const = 0;

  // `unit_pos`, `cube_pos` or `cube_count`, along x, y or z.
  virtual llvm::Value* position(LlvmBuilder& b, ir::Op op, std::size_t axis) const = 0;
  virtual void barrier(LlvmBuilder& b, ir::Op op) const = 0;
  virtual void fence(LlvmBuilder& b, ir::Space scope) const = 0;
  virtual llvm::Value* ballot(LlvmBuilder& b, llvm::Value* vote) const = 0;

  // Any shuffle or broadcast that the target supports, of 32 bits. `amount` is its second operand.
  virtual llvm::Value* shuffle(LlvmBuilder& b, ir::Op op, llvm::Value* word, llvm::Value* amount) const = 0;
  // Null where `emit_elementwise` serves.
  virtual llvm::Value* own_function(LlvmBuilder& b, const ir::Node& node,
                                    llvm::ArrayRef<llvm::Value*> operands) const = 0;

  [[nodiscard]] virtual const char* atomic_scope(ir::Space space) const = 0;
  virtual void mark_atomic(llvm::Instruction& /*atomic*/) const {}

  // Whether the hardware's atomic addition to an f32 in a buffer takes subnormals for zero.
  [[nodiscard]] virtual bool atomic_add_flushes() const { return false; }
};

// Adds the kernel's entry points to a module that has its data layout. A unit is a thread, so the translation is one to
// one.
void emit_gpu_kernel(const GpuKernel& kernel, const GpuIntrinsics& intrinsics, llvm::Module& module);

}  // namespace kiln::codegen
