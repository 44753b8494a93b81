#include "codegen/targets/cpu/emit/memory.hpp"

#include <llvm/IR/IntrinsicsX86.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/PatternMatch.h>

#include <bit>
#include <cstdlib>

#include "codegen/emit/llvm/versions.hpp"

namespace kiln::codegen::cpu {
namespace {

using llvm::Value;

// An active lane's index is at most `ir::kMaxNarrowLength`, so one that is this close to it has not wrapped as an i32.
constexpr std::int64_t kMaxOffset = std::int64_t{1} << 28;

// Up to this many times the data may be moved in order to avoid a gather.
constexpr std::int64_t kMaxWindowFactor = 4;

struct SplitIndex {
  Value* base;
  std::uint64_t offset;  // Wraps.
};

// LLVM cannot move a constant out through the sign extension of an index that may wrap. Doing it here lets neighbouring
// accesses share one register.
SplitIndex split_constant(LlvmBuilder& b, Value* index, int depth = 6) {
  using namespace llvm::PatternMatch;  // NOLINT(google-build-using-namespace)
  Value* x = nullptr;
  Value* y = nullptr;
  llvm::ConstantInt* constant = nullptr;
  if (match(index, m_ConstantInt(constant)))
    return {llvm::Constant::getNullValue(index->getType()), constant->getZExtValue()};
  if (depth == 0) return {index, 0};
  const bool adds = match(index, m_Add(m_Value(x), m_Value(y)));
  if (adds || match(index, m_Sub(m_Value(x), m_Value(y)))) {
    const SplitIndex left = split_constant(b, x, depth - 1);
    const SplitIndex right = split_constant(b, y, depth - 1);
    if (left.base == x && right.base == y) return {index, 0};
    if (adds) return {b.CreateAdd(left.base, right.base), left.offset + right.offset};
    return {b.CreateSub(left.base, right.base), left.offset - right.offset};
  }
  const bool multiplies = match(index, m_Mul(m_Value(x), m_Value(y)));
  if (!multiplies && !match(index, m_Shl(m_Value(x), m_Value(y)))) return {index, 0};
  const SplitIndex scaled = split_constant(b, x, depth - 1);
  if (scaled.base == x || !match(y, m_ConstantInt(constant))) return {index, 0};
  if (multiplies) return {b.CreateMul(scaled.base, y), scaled.offset * constant->getZExtValue()};
  return {b.CreateShl(scaled.base, y), scaled.offset << constant->getZExtValue()};
}

// The run of scalars that holds a plane's evenly spaced elements.
class Window {
 public:
  Window(const Addresses& at, std::uint32_t width)
      : size_(at.element.lanes),
        gap_(static_cast<std::uint32_t>(std::abs(*at.stride))),
        width_(width),
        falls_(*at.stride < 0) {}

  [[nodiscard]] std::uint32_t length() const { return width_ * gap_ * size_; }
  [[nodiscard]] std::int64_t start() const { return falls_ ? -std::int64_t{gap_} * (width_ - 1) : 0; }  // In elements.

  Value* pack(const Lanes& lanes, Value* run) const {
    return lanes.shuffle(run, nullptr, width_ * size_,
                         [&](std::uint32_t lane) { return (turn(lane / size_) * gap_ * size_) + (lane % size_); });
  }

  // The gaps get zeros.
  Value* unpack(const Lanes& lanes, Value* vector) const {
    if (gap_ == 1 && !falls_) return vector;
    return lanes.shuffle(vector, llvm::Constant::getNullValue(vector->getType()), length(), [&](std::uint32_t place) {
      const std::uint32_t element = place / size_;
      return element % gap_ == 0 ? (turn(element / gap_) * size_) + (place % size_) : width_ * size_;
    });
  }

 private:
  [[nodiscard]] std::uint32_t turn(std::uint32_t unit) const { return falls_ ? width_ - 1 - unit : unit; }

  std::uint32_t size_;
  std::uint32_t gap_;
  std::uint32_t width_;
  bool falls_;
};

// Returns the number of active lanes if the mask is a constant, they are the first lanes, and their number is a power
// of two. Otherwise it returns 0. Such an access can be a narrower unmasked move, which unlike a masked one allows
// store-to-load forwarding.
std::uint32_t leading_lanes(Value* mask) {
  const auto* constant = llvm::dyn_cast<llvm::Constant>(mask);
  if (constant == nullptr) return 0;
  std::uint32_t count = 0;
  for (std::uint32_t lane = 0; lane < Lanes::count(mask); ++lane) {
    if (constant->getAggregateElement(lane)->isNullValue()) continue;
    if (lane != count++) return 0;
  }
  return std::has_single_bit(count) ? count : 0;
}

// The load that a vector came from, perhaps widened, if its lanes can be read from there again.
llvm::LoadInst* unchanging_source(Value* vector) {
  if (llvm::isa<llvm::ZExtInst, llvm::SExtInst>(vector)) vector = llvm::cast<llvm::CastInst>(vector)->getOperand(0);
  auto* load = llvm::dyn_cast<llvm::LoadInst>(vector);
  return load != nullptr && load->hasMetadata(llvm::LLVMContext::MD_invariant_load) ? load : nullptr;
}

llvm::Align alignment_of(llvm::Type* type) { return llvm::Align(type->getScalarSizeInBits() / 8); }

Value* offset_by(LlvmBuilder& b, Value* pointer, std::int64_t elements, ir::Type element) {
  return b.CreatePtrAdd(pointer, b.getInt64(elements * element.bytes()));
}

}  // namespace

llvm::Type* Memory::stored_type(ir::Type element, std::uint32_t count) const {
  return vector_type(element.is_bool() ? b_->getInt8Ty() : lane_type(b_->getContext(), element), element.lanes * count);
}

Value* Memory::either(Value* condition, llvm::function_ref<Value*()> likely,
                      llvm::function_ref<Value*()> otherwise) const {
  if (const auto* known = llvm::dyn_cast<llvm::ConstantInt>(condition)) return known->isOne() ? likely() : otherwise();
  const std::array arms{frame_->add_block("fast"), frame_->add_block("slow")};
  llvm::BasicBlock* merge = frame_->add_block("accessed");
  b_->CreateCondBr(condition, arms[0], arms[1], llvm::MDBuilder(b_->getContext()).createLikelyBranchWeights());
  std::array<std::pair<Value*, llvm::BasicBlock*>, 2> ends;
  for (std::size_t arm = 0; arm < 2; ++arm) {
    frame_->start(arms[arm]);
    Value* value = arm == 0 ? likely() : otherwise();
    ends[arm] = {value, b_->GetInsertBlock()};
    b_->CreateBr(merge);
  }
  frame_->start(merge);
  if (ends[0].first == nullptr) return nullptr;
  llvm::PHINode* result = b_->CreatePHI(ends[0].first->getType(), 2);
  for (const auto& [value, block] : ends) result->addIncoming(value, block);
  return result;
}

Value* Memory::pointer(Value* array, ir::Type element, Value* index) const {
  const SplitIndex split = split_constant(*b_, index);
  const std::int64_t offset = llvm::SignExtend64(split.offset, index->getType()->getIntegerBitWidth());
  const bool near = offset > -kMaxOffset && offset < kMaxOffset;
  llvm::Type* bytes = llvm::ArrayType::get(b_->getInt8Ty(), element.bytes());
  Value* base = b_->CreateGEP(bytes, array, b_->CreateSExt(near ? split.base : index, b_->getInt64Ty()));
  return near ? offset_by(*b_, base, offset, element) : base;
}

Value* Memory::vector_of_pointers(const Addresses& at) const {
  return b_->CreateGEP(llvm::ArrayType::get(b_->getInt8Ty(), at.element.bytes()), at.array, at.indices);
}

Memory::LanePointers Memory::pointers(const Addresses& at, Value* spare) const {
  if (!Lanes::is_full(at.mask)) {
    Value* staged = frame_->stage(b_->CreateSelect(at.mask, vector_of_pointers(at), lanes_->repeat(spare)));
    return [frame = frame_, staged](std::uint32_t lane) { return frame->staged_lane(staged, lane); };
  }
  if (at.stride) {
    Value* first = pointer(at.array, at.element, at.first);
    const std::uint64_t bytes = static_cast<std::uint64_t>(*at.stride) * at.element.bytes();
    return [b = b_, first, bytes](std::uint32_t lane) { return b->CreatePtrAdd(first, b->getInt64(lane * bytes)); };
  }
  if (llvm::LoadInst* source = unchanging_source(at.indices)) {
    frame_->note("indices read again");
    return [memory = *this, b = b_, at, source](std::uint32_t lane) {
      llvm::Type* type = source->getType()->getScalarType();
      Value* index = b->CreateLoad(type, b->CreateConstGEP1_32(type, source->getPointerOperand(), lane));
      return memory.pointer(at.array, at.element,
                            b->CreateIntCast(index, at.first->getType(), llvm::isa<llvm::SExtInst>(at.indices)));
    };
  }
  return [memory = *this, at, staged = frame_->stage(at.indices)](std::uint32_t lane) {
    return memory.pointer(at.array, at.element, memory.frame_->staged_lane(staged, lane));
  };
}

Addresses Memory::unmasked(Addresses at, Value* spare_index) const {
  if (Lanes::is_full(at.mask)) return at;
  at.indices = b_->CreateSelect(at.mask, at.indices, lanes_->repeat(spare_index));
  at.stride.reset();
  at.mask = lanes_->all(true);
  return at;
}

Value* Memory::load_one(Value* pointer, ir::Type element, Value* enabled) const {
  llvm::Type* type = stored_type(element);
  if (!Lanes::is_full(enabled)) pointer = b_->CreateSelect(enabled, pointer, frame_->zeros());
  return b_->CreateAlignedLoad(type, pointer, alignment_of(type));
}

void Memory::store_one(Value* pointer, ir::Type element, Value* value, Value* enabled) const {
  if (!Lanes::is_full(enabled)) pointer = b_->CreateSelect(enabled, pointer, frame_->trash());
  b_->CreateAlignedStore(value, pointer, alignment_of(stored_type(element)));
}

bool Memory::can_permute(ir::Type element) const {
  return !element.is_line() && element.bytes() == 4 && isa().gathered_bytes <= 4 &&
         lanes_->width() * element.bytes() == isa().register_bytes;
}

Value* Memory::permute(Value* vector, Value* places) const {
  llvm::Type* words = vector_type(b_->getInt32Ty(), lanes_->width());
  Value* order = b_->CreateTrunc(places, words);
  Value* moved = llvm_versions::call_intrinsic(
      *b_, lanes_->width() == 16 ? llvm::Intrinsic::x86_avx512_permvar_si_512 : llvm::Intrinsic::x86_avx2_permd,
      {b_->CreateBitCast(vector, words), order});
  return b_->CreateBitCast(moved, vector->getType());
}

Value* Memory::compress(Value* vector, Value* mask) const {
  llvm::Type* type = vector->getType();
  return b_->CreateIntrinsic(llvm::Intrinsic::x86_avx512_mask_compress, {type},
                             {vector, llvm::Constant::getNullValue(type), mask});
}

void Memory::prefetch(Value* pointer, std::int64_t ahead, bool for_writing) const {
  Value* writes = b_->getInt32(for_writing ? 1 : 0);
  Value* into_every_cache = b_->getInt32(3);
  Value* is_data = b_->getInt32(1);
  b_->CreateIntrinsic(llvm::Intrinsic::prefetch, {b_->getPtrTy()},
                      {b_->CreatePtrAdd(pointer, b_->getInt64(ahead)), writes, into_every_cache, is_data});
}

Value* Memory::load_run(Value* start, llvm::Type* type, Value* mask) const {
  if (Lanes::is_full(mask)) return b_->CreateAlignedLoad(type, start, alignment_of(type));
  if (const std::uint32_t count = leading_lanes(mask)) {
    llvm::Type* part = llvm::FixedVectorType::get(type->getScalarType(), count);
    return lanes_->shuffle(b_->CreateAlignedLoad(part, start, alignment_of(type)), llvm::Constant::getNullValue(part),
                           Lanes::count(mask), [&](std::uint32_t lane) { return std::min(lane, count); });
  }
  return b_->CreateMaskedLoad(type, start, alignment_of(type), mask, llvm::Constant::getNullValue(type));
}

void Memory::store_run(Value* start, Value* vector, Value* mask) const {
  if (Lanes::is_full(mask)) {
    b_->CreateAlignedStore(vector, start, alignment_of(vector->getType()));
  } else if (const std::uint32_t count = leading_lanes(mask)) {
    frame_->note("narrow moves");
    Value* part = lanes_->shuffle(vector, nullptr, count, [](std::uint32_t lane) { return lane; });
    b_->CreateAlignedStore(part, start, alignment_of(vector->getType()));
  } else {
    b_->CreateMaskedStore(vector, start, alignment_of(vector->getType()), mask);
  }
}

bool Memory::fits_window(const Addresses& at) const {
  if (!at.stride || *at.stride == 0 || *at.stride < -kMaxWindowFactor || *at.stride > kMaxWindowFactor) return false;
  const bool can_mask = at.element.scalar_bytes() >= isa().masked_bytes;
  if (std::abs(*at.stride) == 1)
    return can_mask || Lanes::is_full(at.mask) ||
           (at.stride == 1 && !at.element.is_line() && leading_lanes(at.mask) > 0);
  return can_mask && !at.element.is_line();
}

bool Memory::has_gather(const Addresses& at) const {
  return !at.element.is_line() && at.element.scalar_bytes() >= isa().gathered_bytes &&
         !(at.stride && Lanes::is_full(at.mask));
}

Memory::Move Memory::move_for(const Addresses& at, bool is_store) const {
  Addresses full = at;
  full.mask = lanes_->all(true);
  if (fits_window(full)) return Move::vector;
  return has_gather(at) && (!is_store || isa().has_scatter) ? Move::by_instruction : Move::by_lane;
}

Value* Memory::load(const Addresses& at) const {
  llvm::Type* type = stored_type(at.element, lanes_->width());
  if (fits_window(at)) {
    const Window window(at, lanes_->width());
    Value* start = offset_by(*b_, pointer(at.array, at.element, at.first), window.start(), at.element);
    Value* mask = window.unpack(*lanes_, lanes_->spread(at.mask, at.element.lanes));
    return window.pack(*lanes_, load_run(start, stored_type(at.element.element(), window.length()), mask));
  }
  if (has_gather(at)) {
    return b_->CreateMaskedGather(type, vector_of_pointers(at), alignment_of(type), at.mask,
                                  llvm::Constant::getNullValue(type));
  }
  const auto by_lane = [&] {
    const LanePointers each = pointers(at, frame_->zeros());
    llvm::SmallVector<Value*> units;
    for (std::uint32_t lane = 0; lane < lanes_->width(); ++lane)
      units.push_back(load_one(each(lane), at.element, b_->getTrue()));
    return lanes_->join(units);
  };
  Addresses full = at;
  full.mask = lanes_->all(true);
  return fits_window(full) ? either(lanes_->every(at.mask), [&] { return load(full); }, by_lane) : by_lane();
}

void Memory::store(const Addresses& at, Value* vector) const {
  const auto masked = [&]() -> Value* {
    if (fits_window(at)) {
      const Window window(at, lanes_->width());
      Value* start = offset_by(*b_, pointer(at.array, at.element, at.first), window.start(), at.element);
      Value* mask = window.unpack(*lanes_, lanes_->spread(at.mask, at.element.lanes));
      store_run(start, window.unpack(*lanes_, vector), mask);
    } else if (isa().has_scatter && has_gather(at)) {
      b_->CreateMaskedScatter(vector, vector_of_pointers(at), alignment_of(vector->getType()), at.mask);
    } else {
      const LanePointers each = pointers(at, frame_->trash());
      for (std::uint32_t lane = 0; lane < lanes_->width(); ++lane) {
        Value* address = each(lane);
        store_one(address, at.element, lanes_->unit(vector, lane), b_->getTrue());
      }
    }
    return nullptr;
  };
  if (isa().has_mask_registers || Lanes::is_full(at.mask) || (at.stride != 1 && at.stride != -1)) {
    masked();
    return;
  }
  Addresses full = at;
  full.mask = lanes_->all(true);
  const auto plain = [&]() -> Value* {
    store(full, vector);
    return nullptr;
  };
  either(lanes_->every(at.mask), plain, masked);
}

}  // namespace kiln::codegen::cpu
