#include "codegen/targets/cpu/emit/miscompiles.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PatternMatch.h>

#include "codegen/targets/cpu/emit/fences.hpp"

namespace kiln::codegen::cpu {
namespace {

using namespace llvm::PatternMatch;  // NOLINT(*-using-namespace)
using llvm::Instruction;
using llvm::Value;

bool is_masked_load(Value* value) { return match(value, m_Intrinsic<llvm::Intrinsic::masked_load>()); }

Value* without_casts(Value* value) {
  while (llvm::isa<llvm::BitCastInst, llvm::FreezeInst>(value)) value = llvm::cast<Instruction>(value)->getOperand(0);
  return value;
}

// Instruction selection turns each of these into an `or`.
bool may_merge_bits(Value* value) {
  value = without_casts(value);
  const auto masked = m_And(m_Value(), m_Value());
  return match(value, m_Or(m_Value(), m_Value())) || match(value, m_CopySign(m_Value(), m_Value())) ||
         match(value, m_Add(masked, masked)) || match(value, m_Xor(masked, masked));
}

// Instruction selection turns a select of a plain load into a masked one.
bool may_become_masked_load(Value* value) {
  value = without_casts(value);
  const auto* select = llvm::dyn_cast<llvm::SelectInst>(value);
  return is_masked_load(value) || (select != nullptr && select->getCondition()->getType()->isVectorTy());
}

bool is_shift_of_narrow_product(Instruction& shift) {
  Value* a = nullptr;
  Value* b = nullptr;
  const auto is_narrow = [&](Value* factor) { return ComputeMaxSignificantBits(factor, shift.getDataLayout()) <= 16; };
  return shift.getType()->getScalarSizeInBits() == 64 &&
         match(&shift, m_Shr(m_Mul(m_Value(a), m_Value(b)), m_Value())) && is_narrow(a) && is_narrow(b);
}

void fence_operands(Instruction& instruction, const InstructionSet& isa, Fences& fences) {
  // A 64-bit product of 16-bit numbers becomes `pmulhw`, and the shift then loses its sign (219996).
  if (is_shift_of_narrow_product(instruction)) fences.add(instruction.getOperandUse(0));
  if (!isa.has_mask_registers) return;

  // A store of one lane ignores a truncation that was folded into it, and overwrites its neighbours (179489).
  if (match(&instruction, m_Intrinsic<llvm::Intrinsic::masked_store>(m_Value(), m_Value(), m_Constant())))
    fences.add(instruction.getOperandUse(0));

  // A select on a constant mask has become a shuffle by now. Only lanes of 32 and 64 bits have masks in `vpternlog`.
  const bool blends = llvm::isa<llvm::SelectInst, llvm::ShuffleVectorInst>(instruction) &&
                      instruction.getType()->getScalarSizeInBits() >= 32;
  const bool permutes = llvm::isa<llvm::ShuffleVectorInst, llvm::ExtractElementInst>(instruction);
  for (llvm::Use& operand : instruction.operands()) {
    // `c ? (x & K) | (y & ~K) : x` becomes one masked `vpternlog`, with the wrong truth table (157929).
    // A masked load is folded into a shuffle under the same mask, which then reads the idle lanes too (178888).
    if ((blends && may_merge_bits(operand)) || (permutes && may_become_masked_load(operand))) fences.add(operand);
  }
}

}  // namespace

void pin_masked_loads(llvm::Module& module) {
  for (llvm::Function& function : module) {
    for (Instruction& load : llvm::instructions(function)) {
      if (!is_masked_load(&load)) continue;
      Value* frozen = llvm::IRBuilder<>(load.getNextNode()).CreateFreeze(&load);
      load.replaceUsesWithIf(frozen, [&](llvm::Use& use) { return use.getUser() != frozen; });
    }
  }
}

void fence_miscompiles(llvm::Module& module, const InstructionSet& isa) {
  for (llvm::Function& function : module) {
    for (Instruction& frozen : llvm::make_early_inc_range(llvm::instructions(function))) {
      if (!llvm::isa<llvm::FreezeInst>(frozen) || !is_masked_load(frozen.getOperand(0))) continue;
      frozen.replaceAllUsesWith(frozen.getOperand(0));
      frozen.eraseFromParent();
    }
    for (llvm::BasicBlock& block : function) {
      Fences fences;
      for (Instruction& instruction : block) fence_operands(instruction, isa, fences);
    }
  }
}

}  // namespace kiln::codegen::cpu
