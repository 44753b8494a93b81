#include "codegen/emit/llvm/arithmetic.hpp"

#include <kiln/support/error.hpp>

#include <fmt/format.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/Module.h>

namespace kiln::codegen {
namespace {

using ir::Op;
using llvm::Value;
namespace intrinsic = llvm::Intrinsic;

[[noreturn]] void not_lowered(Op op) {
  support::internal_error(fmt::format("{} reached LLVM unexpanded", info(op).name));
}

Value* convert(LlvmBuilder& b, Op op, ir::Type from, ir::Type to, Value* value) {
  llvm::Type* type = value->getType()->getWithNewType(lane_type(b.getContext(), to));
  if (op == Op::bitcast) return b.CreateBitCast(value, type);
  if (to.is_bool()) {
    Value* zero = llvm::Constant::getNullValue(value->getType());
    return from.is_float() ? b.CreateFCmpUNE(value, zero) : b.CreateICmpNE(value, zero);
  }
  if (!from.is_float()) {
    if (!to.is_float()) return b.CreateIntCast(value, type, from.is_signed());
    return from.is_signed() ? b.CreateSIToFP(value, type) : b.CreateUIToFP(value, type);
  }
  if (to.is_float()) return b.CreateFPCast(value, type);
  // Out of range the result is poison, which would spread past the select that discards it.
  return b.CreateFreeze(to.is_signed() ? b.CreateFPToSI(value, type) : b.CreateFPToUI(value, type));
}

// One instruction where the second operand is known to be a number.
Value* float_extreme(LlvmBuilder& b, Op op, Value* x, Value* y) {
  Value* chosen = b.CreateSelect(op == Op::min ? b.CreateFCmpOLT(x, y) : b.CreateFCmpOGT(x, y), x, y);
  return b.CreateSelect(b.CreateFCmpUNO(y, y), x, chosen);
}

Value* on_floats(LlvmBuilder& b, Op op, llvm::ArrayRef<Value*> operands) {
  Value* x = operands.front();
  Value* y = operands.back();
  llvm::Type* type = x->getType();
  const auto call = [&](intrinsic::ID id) { return b.CreateIntrinsic(id, {type}, operands); };
  switch (op) {
    case Op::add: return b.CreateFAdd(x, y);
    case Op::sub: return b.CreateFSub(x, y);
    case Op::mul: return b.CreateFMul(x, y);
    case Op::div: return b.CreateFDiv(x, y);
    case Op::neg: return b.CreateFNeg(x);
    case Op::abs: return call(intrinsic::fabs);
    case Op::min:
    case Op::max: return float_extreme(b, op, x, y);
    case Op::eq: return b.CreateFCmpOEQ(x, y);
    case Op::ne: return b.CreateFCmpUNE(x, y);
    case Op::lt: return b.CreateFCmpOLT(x, y);
    case Op::le: return b.CreateFCmpOLE(x, y);
    case Op::is_nan: return b.CreateFCmpUNO(x, x);
    case Op::is_inf: return b.CreateFCmpOEQ(call(intrinsic::fabs), llvm::ConstantFP::getInfinity(type));
    case Op::fma: return call(intrinsic::fma);
    case Op::sqrt: return call(intrinsic::sqrt);
    case Op::rsqrt: return b.CreateFDiv(llvm::ConstantFP::get(type, 1), call(intrinsic::sqrt));
    case Op::floor: return call(intrinsic::floor);
    case Op::ceil: return call(intrinsic::ceil);
    case Op::round: return call(intrinsic::roundeven);
    case Op::trunc: return call(intrinsic::trunc);
    default: not_lowered(op);
  }
}

Value* high_product(LlvmBuilder& b, ir::Type type, Value* x, Value* y) {
  llvm::Type* wide = x->getType()->getWithNewBitWidth(2 * type.width());
  Value* wide_x = b.CreateIntCast(x, wide, type.is_signed());
  Value* product = b.CreateMul(wide_x, b.CreateIntCast(y, wide, type.is_signed()));
  return b.CreateTrunc(b.CreateLShr(product, type.width()), x->getType());
}

Value* on_integers(LlvmBuilder& b, Op op, ir::Type type, llvm::ArrayRef<Value*> operands) {
  Value* x = operands.front();
  Value* y = operands.back();
  const bool is_signed = type.is_signed();
  const auto defined_everywhere = [&](intrinsic::ID id) { return b.CreateBinaryIntrinsic(id, x, b.getFalse()); };
  switch (op) {
    case Op::add: return b.CreateAdd(x, y);
    case Op::sub: return b.CreateSub(x, y);
    case Op::mul: return b.CreateMul(x, y);
    case Op::div: return is_signed ? b.CreateSDiv(x, y) : b.CreateUDiv(x, y);
    case Op::rem: return is_signed ? b.CreateSRem(x, y) : b.CreateURem(x, y);
    case Op::neg: return b.CreateNeg(x);
    case Op::abs: return is_signed ? defined_everywhere(intrinsic::abs) : x;
    case Op::min: return b.CreateBinaryIntrinsic(is_signed ? intrinsic::smin : intrinsic::umin, x, y);
    case Op::max: return b.CreateBinaryIntrinsic(is_signed ? intrinsic::smax : intrinsic::umax, x, y);
    case Op::saturating_add:
      return b.CreateBinaryIntrinsic(is_signed ? intrinsic::sadd_sat : intrinsic::uadd_sat, x, y);
    case Op::saturating_sub:
      return b.CreateBinaryIntrinsic(is_signed ? intrinsic::ssub_sat : intrinsic::usub_sat, x, y);
    case Op::mul_hi: return high_product(b, type, x, y);
    case Op::bit_and: return b.CreateAnd(x, y);
    case Op::bit_or: return b.CreateOr(x, y);
    case Op::bit_xor: return b.CreateXor(x, y);
    case Op::bit_not: return b.CreateNot(x);
    case Op::shl: return b.CreateShl(x, y);
    case Op::shr: return is_signed ? b.CreateAShr(x, y) : b.CreateLShr(x, y);
    case Op::popcount: return b.CreateUnaryIntrinsic(intrinsic::ctpop, x);
    case Op::leading_zeros: return defined_everywhere(intrinsic::ctlz);
    case Op::trailing_zeros: return defined_everywhere(intrinsic::cttz);
    case Op::reverse_bits: return b.CreateUnaryIntrinsic(intrinsic::bitreverse, x);
    case Op::eq: return b.CreateICmpEQ(x, y);
    case Op::ne: return b.CreateICmpNE(x, y);
    case Op::lt: return is_signed ? b.CreateICmpSLT(x, y) : b.CreateICmpULT(x, y);
    case Op::le: return is_signed ? b.CreateICmpSLE(x, y) : b.CreateICmpULE(x, y);
    default: not_lowered(op);
  }
}

}  // namespace

llvm::Type* lane_type(llvm::LLVMContext& context, ir::Type type) {
  if (!type.is_float()) return llvm::Type::getIntNTy(context, type.width());
  if (type.scalar == ir::Scalar::f16) return llvm::Type::getHalfTy(context);
  if (type.scalar == ir::Scalar::bf16) return llvm::Type::getBFloatTy(context);
  return type.scalar == ir::Scalar::f32 ? llvm::Type::getFloatTy(context) : llvm::Type::getDoubleTy(context);
}

llvm::Type* vector_type(llvm::Type* lane, std::uint32_t count) {
  return count == 1 ? lane : llvm::FixedVectorType::get(lane, count);
}

llvm::Constant* lane_constant(llvm::LLVMContext& context, ir::Type type, ir::Bits bits) {
  const llvm::APInt pattern(type.width(), bits);
  if (!type.is_float()) return llvm::ConstantInt::get(context, pattern);
  return llvm::ConstantFP::get(context, llvm::APFloat(lane_type(context, type)->getFltSemantics(), pattern));
}

llvm::GlobalVariable* add_table(llvm::Module& module, const ir::Resource& table, unsigned address_space) {
  const ir::Type stored = table.type.is_bool() ? table.type.as_unsigned() : table.type;
  std::vector<llvm::Constant*> elements;
  for (const ir::Bits bits : table.contents) elements.push_back(lane_constant(module.getContext(), stored, bits));
  llvm::ArrayType* type = llvm::ArrayType::get(elements[0]->getType(), elements.size());
  // NOLINTNEXTLINE(*-owning-memory): the module owns it.
  return new llvm::GlobalVariable(module, type, true, llvm::GlobalValue::PrivateLinkage,
                                  llvm::ConstantArray::get(type, elements), "table", nullptr,
                                  llvm::GlobalValue::NotThreadLocal, address_space);
}

Value* emit_elementwise(LlvmBuilder& builder, Op op, ir::Type from, ir::Type to, llvm::ArrayRef<Value*> operands) {
  switch (info(op).form) {
    case ir::Form::select: return builder.CreateSelect(operands[0], operands[1], operands[2]);
    case ir::Form::cast:
    case ir::Form::bitcast: return convert(builder, op, from, to, operands[0]);
    default: return from.is_float() ? on_floats(builder, op, operands) : on_integers(builder, op, from, operands);
  }
}

llvm::CallInst* hide_origin(LlvmBuilder& builder, llvm::Value* value, char register_class) {
  auto* type = llvm::FunctionType::get(value->getType(), {value->getType()}, false);
  llvm::CallInst* hidden =
      builder.CreateCall(llvm::InlineAsm::get(type, "", fmt::format("={},0", register_class), false), {value});
  hidden->setDoesNotAccessMemory();
  return hidden;
}

}  // namespace kiln::codegen
