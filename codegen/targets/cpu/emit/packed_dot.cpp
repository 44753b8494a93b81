#include "codegen/targets/cpu/emit/packed_dot.hpp"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicsAArch64.h>
#include <llvm/IR/IntrinsicsX86.h>

#include <bit>

#include "codegen/emit/llvm/versions.hpp"
#include "codegen/targets/cpu/emit/lanes.hpp"

namespace kiln::codegen::cpu {
namespace {

using llvm::Value;
namespace intrinsic = llvm::Intrinsic;

// The products of the bytes in two registers of 4, 8 or 16 words, summed within each word.
class ByteProducts {
 public:
  ByteProducts(LlvmBuilder& builder, bool is_signed, std::uint32_t words)
      : b_(&builder), is_signed_(is_signed), words_(words), type_(vector_type(builder.getInt32Ty(), words)) {}

  [[nodiscard]] Value* of(Processor::ByteDot way, Value* x, Value* y) const {
    switch (way) {
      case Processor::ByteDot::x86_vnni: return by_vnni(x, y);
      case Processor::ByteDot::x86_pairs: return by_pairs(x, y);
      case Processor::ByteDot::arm_dot:
        return call(is_signed_ ? intrinsic::aarch64_neon_sdot : intrinsic::aarch64_neon_udot, {zeros(), x, y},
                    {type_, vector_type(b_->getInt8Ty(), 4 * words_)});
      default: return by_widening(x, y);
    }
  }

 private:
  [[nodiscard]] Value* zeros() const { return llvm::Constant::getNullValue(type_); }

  // LLVM's versions differ on whether these intrinsics take words or bytes.
  [[nodiscard]] Value* call(intrinsic::ID id, llvm::SmallVector<Value*, 3> operands,
                            llvm::ArrayRef<llvm::Type*> overloads = {}) const {
    llvm::Function* function = llvm_versions::declare_intrinsic(*b_->GetInsertBlock()->getModule(), id, overloads);
    for (std::uint32_t index = 0; index < operands.size(); ++index)
      operands[index] = b_->CreateBitCast(operands[index], function->getArg(index)->getType());
    return b_->CreateCall(function, operands);
  }

  [[nodiscard]] intrinsic::ID for_width(const std::array<intrinsic::ID, 3>& ids) const {
    return ids[std::countr_zero(words_ / 4)];
  }

  // `vpdpbusd` multiplies unsigned bytes by signed ones. Flipping a byte's top bit reads it as the other kind, 128 away
  // from its value, and a second product takes that difference out again.
  [[nodiscard]] Value* by_vnni(Value* x, Value* y) const {
    const intrinsic::ID dot = for_width(
        {intrinsic::x86_avx512_vpdpbusd_128, intrinsic::x86_avx512_vpdpbusd_256, intrinsic::x86_avx512_vpdpbusd_512});
    Value* tops = llvm::ConstantInt::get(type_, 0x80808080);
    const auto times_y = [&](Value* other) {
      return is_signed_ ? call(dot, {zeros(), other, y}) : call(dot, {zeros(), y, other});
    };
    Value* shifted = times_y(b_->CreateXor(x, tops));
    return b_->CreateSub(shifted, times_y(tops));
  }

  // The even and the odd bytes are widened in place for `pmaddwd`. `pmaddubsw` would save that, but it saturates.
  [[nodiscard]] Value* by_pairs(Value* x, Value* y) const {
    const intrinsic::ID dot =
        for_width({intrinsic::x86_sse2_pmadd_wd, intrinsic::x86_avx2_pmadd_wd, intrinsic::x86_avx512_pmaddw_d_512});
    const auto bytes = [&](Value* words, std::uint64_t above) {
      Value* top = b_->CreateShl(b_->CreateBitCast(words, vector_type(b_->getInt16Ty(), 2 * words_)), above);
      return is_signed_ ? b_->CreateAShr(top, 8) : b_->CreateLShr(top, 8);
    };
    Value* even = call(dot, {bytes(x, 8), bytes(y, 8)});
    return b_->CreateAdd(even, call(dot, {bytes(x, 0), bytes(y, 0)}));
  }

  [[nodiscard]] Value* by_widening(Value* x, Value* y) const {
    const auto widened = [&](Value* words) {
      Value* bytes = b_->CreateBitCast(words, vector_type(b_->getInt8Ty(), 4 * words_));
      return b_->CreateIntCast(bytes, vector_type(b_->getInt32Ty(), 4 * words_), is_signed_);
    };
    Value* wide_x = widened(x);
    Value* sums = b_->CreateMul(wide_x, widened(y));
    for (const std::uint32_t count : {2 * words_, words_}) {
      Value* even = b_->CreateShuffleVector(sums, llvm::createStrideMask(0, 2, count));
      sums = b_->CreateAdd(even, b_->CreateShuffleVector(sums, llvm::createStrideMask(1, 2, count)));
    }
    return sums;
  }

  LlvmBuilder* b_;
  bool is_signed_;
  std::uint32_t words_;
  llvm::Type* type_;
};

}  // namespace

// The sum is added last, so that only one addition lies between one trip of a loop and the next.
Value* emit_packed_dot(Frame& frame, bool is_signed, llvm::ArrayRef<Value*> operands) {
  LlvmBuilder& b = frame.builder();
  const Processor& processor = frame.plan().target;
  const std::uint32_t count = Lanes::count(operands[0]);
  const std::uint32_t words = std::clamp(std::bit_ceil(count), 4U, processor.isa().register_bytes / 4);
  const Lanes lanes(b, words);
  const auto part = [&](Value* all, std::uint32_t first) {
    if (count == 1) return lanes.repeat(all);
    return lanes.shuffle(all, nullptr, words, [&](std::uint32_t lane) { return std::min(first + lane, count - 1); });
  };
  llvm::SmallVector<Value*> parts;
  for (std::uint32_t first = 0; first < count; first += words) {
    Value* x = part(operands[0], first);
    parts.push_back(ByteProducts(b, is_signed, words).of(processor.byte_dot(), x, part(operands[1], first)));
  }
  Value* all = parts.size() == 1 ? parts[0] : llvm::concatenateVectors(b, parts);
  return b.CreateAdd(operands[2], count == 1 ? b.CreateExtractElement(all, 0UL)
                                             : b.CreateShuffleVector(all, llvm::createSequentialMask(0, count, 0)));
}

}  // namespace kiln::codegen::cpu
