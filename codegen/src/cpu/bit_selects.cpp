#include "cpu/bit_selects.hpp"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>

namespace kiln::codegen::cpu {
namespace {

// Instruction selection turns each of these into an `or`.
bool may_merge_bits(llvm::Value* value) {
  using namespace llvm::PatternMatch;  // NOLINT(*-using-namespace)
  while (auto* cast = llvm::dyn_cast<llvm::BitCastInst>(value)) value = cast->getOperand(0);
  const auto masked = m_And(m_Value(), m_Value());
  return match(value, m_Or(m_Value(), m_Value())) || match(value, m_CopySign(m_Value(), m_Value())) ||
         match(value, m_Add(masked, masked)) || match(value, m_Xor(masked, masked));
}

}  // namespace

void fence_bit_selects(llvm::Function& function) {
  for (llvm::Instruction& select : llvm::instructions(function)) {
    auto* type = llvm::dyn_cast<llvm::FixedVectorType>(select.getType());
    // The instruction has masks only for these lanes.
    if (!llvm::isa<llvm::SelectInst>(select) || type == nullptr || type->getScalarSizeInBits() < 32) continue;
    llvm::IRBuilder<> builder(&select);
    llvm::Type* lane = type->getScalarSizeInBits() == 32 ? builder.getFloatTy() : builder.getDoubleTy();
    llvm::Type* floats = llvm::FixedVectorType::get(lane, type->getNumElements());  // A fence takes no integers.
    for (const unsigned arm : {1U, 2U}) {
      if (!may_merge_bits(select.getOperand(arm))) continue;
      llvm::Value* fenced =
          builder.CreateArithmeticFence(builder.CreateBitCast(select.getOperand(arm), floats), floats);
      select.setOperand(arm, builder.CreateBitCast(fenced, type));
    }
  }
}

}  // namespace kiln::codegen::cpu
