#pragma once

#include <llvm/IR/IRBuilder.h>

namespace kiln::codegen::cpu {

// Stops instruction selection from combining a vector's producer with its user, by putting `llvm.arithmetic.fence`
// between them. The fence emits no instruction. Use one object for each basic block, and pass it the uses in order.
class Fences {
 public:
  // Does nothing for a scalar, a mask or a constant. All uses of a value share one fence, so that the extractions of a
  // permutation are still seen as one.
  void add(llvm::Use& use) {
    const auto* type = llvm::dyn_cast<llvm::FixedVectorType>(use->getType());
    if (type == nullptr || type->getScalarSizeInBits() == 1 || llvm::isa<llvm::Constant>(use)) return;
    const auto bits = static_cast<unsigned>(type->getPrimitiveSizeInBits());
    if (bits == 0 || bits % 32 != 0) return;
    llvm::Value*& fenced = fenced_[use];
    if (fenced == nullptr) {
      llvm::IRBuilder<> b(llvm::cast<llvm::Instruction>(use.getUser()));
      // A fence takes no integers.
      llvm::Type* floats = type->getScalarSizeInBits() == 64 ? llvm::FixedVectorType::get(b.getDoubleTy(), bits / 64)
                                                             : llvm::FixedVectorType::get(b.getFloatTy(), bits / 32);
      fenced = b.CreateBitCast(b.CreateArithmeticFence(b.CreateBitCast(use, floats), floats), use->getType());
    }
    use.set(fenced);
  }

 private:
  llvm::DenseMap<llvm::Value*, llvm::Value*> fenced_;
};

}  // namespace kiln::codegen::cpu
