#include "codegen/targets/cpu/emit/lanes.hpp"

#include <llvm/Analysis/VectorUtils.h>

namespace kiln::codegen::cpu {

using llvm::Value;

std::uint32_t Lanes::count(Value* value) {
  const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(value->getType());
  return vector == nullptr ? 1 : vector->getNumElements();
}

llvm::Constant* Lanes::ramp(llvm::Type* type, std::int64_t step) const {
  llvm::SmallVector<llvm::Constant*> lanes;
  for (std::uint64_t lane = 0; lane < width_; ++lane) {
    lanes.push_back(llvm::ConstantInt::get(type, llvm::APInt(64, lane * step).trunc(type->getIntegerBitWidth())));
  }
  return llvm::ConstantVector::get(lanes);
}

llvm::Constant* Lanes::all(bool value) const {
  return llvm::ConstantInt::getBool(vector_type(b_->getInt1Ty(), width_), value);
}

Value* Lanes::repeat(Value* value) const {
  const std::uint32_t size = count(value);
  if (size == 1) return b_->CreateVectorSplat(width_, value);
  return shuffle(value, nullptr, width_ * size, [&](std::uint32_t lane) { return lane % size; });
}

Value* Lanes::spread(Value* value, std::uint32_t times) const {
  if (times == 1) return value;
  if (count(value) == 1) return b_->CreateVectorSplat(times, value);
  return shuffle(value, nullptr, count(value) * times, [&](std::uint32_t lane) { return lane / times; });
}

bool Lanes::is_full(Value* mask) {
  const auto* constant = llvm::dyn_cast<llvm::Constant>(mask);
  return constant != nullptr && constant->isAllOnesValue();
}

Value* Lanes::bits(Value* mask) const { return b_->CreateBitCast(mask, b_->getIntNTy(width_)); }

Value* Lanes::any(Value* mask) const {
  if (Value* same = llvm::getSplatValue(mask)) return same;
  return b_->CreateIsNotNull(bits(mask));
}

Value* Lanes::every(Value* mask) const {
  if (Value* same = llvm::getSplatValue(mask)) return same;
  return b_->CreateICmpEQ(bits(mask), llvm::Constant::getAllOnesValue(b_->getIntNTy(width_)));
}

Value* Lanes::unit(Value* vector, std::uint32_t lane) const {
  const std::uint32_t size = count(vector) / width_;
  if (size == 1) return b_->CreateExtractElement(vector, lane);
  return shuffle(vector, nullptr, size, [&](std::uint32_t index) { return (lane * size) + index; });
}

Value* Lanes::join(llvm::ArrayRef<Value*> units) const {
  if (count(units[0]) > 1) return llvm::concatenateVectors(*b_, units);
  Value* vector = llvm::PoisonValue::get(vector_type(units[0]->getType(), width_));
  for (std::uint32_t lane = 0; lane < width_; ++lane) vector = b_->CreateInsertElement(vector, units[lane], lane);
  return vector;
}

}  // namespace kiln::codegen::cpu
