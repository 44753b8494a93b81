#include "codegen/targets/cpu/emit/wide_masks.hpp"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsX86.h>
#include <llvm/IR/PatternMatch.h>

#include "codegen/emit/llvm/versions.hpp"

namespace kiln::codegen::cpu {
namespace {

using llvm::Instruction;
using llvm::Value;
namespace intrinsic = llvm::Intrinsic;

unsigned lanes_of(const Value* vector) {
  return llvm::cast<llvm::FixedVectorType>(vector->getType())->getNumElements();
}
bool is_mask(const Value* value) { return value->getType()->isVectorTy() && value->getType()->isIntOrIntVectorTy(1); }

// Makes a mask from masks in a way that works on wide ones too.
bool is_mask_logic(const Instruction& instruction) {
  return is_mask(&instruction) &&
         (instruction.isBitwiseLogicOp() || llvm::isa<llvm::PHINode, llvm::SelectInst, llvm::ShuffleVectorInst,
                                                      llvm::InsertElementInst, llvm::FreezeInst>(instruction));
}

class Widener {
 public:
  Widener(llvm::Function& function, std::uint32_t width) : b_(function.getContext()), width_(width) {
    for (Instruction& instruction : llvm::instructions(function)) originals_.push_back(&instruction);
  }

  void run() {
    std::vector<Instruction*> replaced;
    for (Instruction* instruction : originals_) {
      if (replace_access(*instruction)) {
        replaced.push_back(instruction);
      } else if (!is_mask_logic(*instruction)) {
        for (llvm::Use& operand : instruction->operands()) {
          if (is_mask(operand) && lanes_of(operand) == width_) operand.set(narrowed(operand, instruction));
        }
      }
    }
    while (!unfinished_.empty()) finish(*unfinished_.pop_back_val());
    for (Instruction* instruction : replaced) instruction->eraseFromParent();
  }

 private:
  Value* narrowed(Value* mask, Instruction* user) {
    Value* wide = widened(mask);
    b_.SetInsertPoint(user);
    return b_.CreateIsNeg(wide);
  }

  // A copy of mask logic gets its operands later, so that loops of phis end and long chains need no stack.
  Value* widened(Value* mask) {
    if (const auto found = wide_.find(mask); found != wide_.end()) return found->second;
    llvm::Type* type = mask->getType()->getWithNewBitWidth(32);
    auto* instruction = llvm::dyn_cast<Instruction>(mask);
    if (instruction != nullptr && is_mask_logic(*instruction)) {
      Instruction* copy = instruction->clone();
      copy->mutateType(type);
      copy->insertInto(instruction->getParent(), std::next(instruction->getIterator()));
      unfinished_.push_back(copy);
      return wide_[mask] = copy;
    }
    if (instruction != nullptr) b_.SetInsertPoint(*instruction->getInsertionPointAfterDef());
    return wide_[mask] = b_.CreateSExt(mask, type);
  }

  void finish(Instruction& copy) {
    for (llvm::Use& operand : copy.operands()) {
      if (!operand->getType()->isIntOrIntVectorTy(1)) continue;
      const bool is_condition = llvm::isa<llvm::SelectInst>(copy) && operand.getOperandNo() == 0;
      if (!is_condition) operand.set(widened(operand));
      if (is_condition && is_mask(operand)) operand.set(narrowed(operand, &copy));
    }
  }

  bool replace_access(Instruction& instruction) {
    const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
    const bool loads = call != nullptr && call->getIntrinsicID() == intrinsic::masked_load;
    if (!loads && (call == nullptr || call->getIntrinsicID() != intrinsic::masked_store)) return false;
    Value* data = call->getArgOperand(loads ? 2 : 0);  // Of a load, what idle lanes get.
    Value* pointer = call->getArgOperand(loads ? 0 : 1);
    Value* wide = widened(call->getArgOperand(loads ? 1 : 2));
    b_.SetInsertPoint(&instruction);

    // As 32-bit words, whatever the elements are.
    const unsigned words_per_lane = data->getType()->getScalarSizeInBits() / 32;
    const unsigned words = lanes_of(data) * words_per_lane;
    const unsigned step = words % 8 == 0 ? 8 : 4;
    Value* mask = b_.CreateShuffleVector(wide, llvm::createReplicatedMask(words_per_lane, lanes_of(data)));
    llvm::SmallVector<Value*> pieces;
    for (unsigned first = 0; first < words; first += step) {
      const auto piece = [&](Value* whole) {
        return b_.CreateShuffleVector(whole, llvm::createSequentialMask(first, step, 0));
      };
      Value* address = b_.CreateConstGEP1_32(b_.getInt32Ty(), pointer, first);
      if (loads) {
        pieces.push_back(llvm_versions::call_intrinsic(
            b_, step == 8 ? intrinsic::x86_avx2_maskload_d_256 : intrinsic::x86_avx2_maskload_d,
            {address, piece(mask)}));
      } else {
        llvm_versions::call_intrinsic(b_,
                                      step == 8 ? intrinsic::x86_avx2_maskstore_d_256 : intrinsic::x86_avx2_maskstore_d,
                                      {address, piece(mask), piece(b_.CreateBitCast(data, mask->getType()))});
      }
    }
    if (!loads) return true;
    Value* loaded =
        b_.CreateBitCast(pieces.size() == 1 ? pieces[0] : llvm::concatenateVectors(b_, pieces), data->getType());
    if (!match(data, llvm::PatternMatch::m_Zero())) loaded = b_.CreateSelect(b_.CreateIsNeg(wide), loaded, data);
    instruction.replaceAllUsesWith(loaded);
    return true;
  }

  llvm::IRBuilder<> b_;
  std::uint32_t width_;
  std::vector<Instruction*> originals_;
  llvm::DenseMap<Value*, Value*> wide_;
  llvm::SmallVector<Instruction*> unfinished_;
};

}  // namespace

void widen_masks(llvm::Function& function, std::uint32_t plane_width) { Widener(function, plane_width).run(); }

}  // namespace kiln::codegen::cpu
