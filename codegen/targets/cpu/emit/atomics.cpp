#include "codegen/targets/cpu/emit/atomics.hpp"

#include <llvm/Analysis/VectorUtils.h>

#include <bit>

namespace kiln::codegen::cpu {
namespace {

using ir::Op;
using llvm::AtomicRMWInst;
using llvm::Value;

// Returns the read-modify-write instruction for an atomic, or nothing if it needs a compare-and-swap loop.
std::optional<AtomicRMWInst::BinOp> instruction_of(Op atomic, ir::Type type) {
  if (atomic == Op::atomic_swap) return AtomicRMWInst::Xchg;
  if (type.is_float()) return {};
  switch (atomic) {
    case Op::atomic_add: return AtomicRMWInst::Add;
    case Op::atomic_sub: return AtomicRMWInst::Sub;
    case Op::atomic_and: return AtomicRMWInst::And;
    case Op::atomic_or: return AtomicRMWInst::Or;
    case Op::atomic_xor: return AtomicRMWInst::Xor;
    default: return {};
  }
}

class AtomicEmitter {
 public:
  AtomicEmitter(Frame& frame, const Lanes& lanes, const Atomic& atomic)
      : frame_(&frame),
        b_(&frame.builder()),
        lanes_(&lanes),
        memory_(frame, lanes),
        atomic_(atomic),
        type_(atomic.at.element) {}

  Value* emit() {
    const Addresses& at = atomic_.at;
    if (at.stride == 0 && can_combine(frame_->plan().function, atomic_.op, type_, atomic_.gives_result))
      return atomic_.gives_result ? combined_with_results() : combined();
    if (!atomic_.is_owned) return each_active_lane();
    if (at.stride != 1) return every_lane();
    Value* old = memory_.load(at);
    memory_.store(at, updated(old, atomic_.values, atomic_.expected));
    return atomic_.gives_result ? old : nullptr;
  }

 private:
  Value* updated(Value* old, Value* value, Value* expected) const {
    if (expected != nullptr) return b_->CreateSelect(b_->CreateICmpEQ(old, expected), value, old);
    if (atomic_.op == Op::atomic_swap) return value;
    return emit_elementwise(*b_, arithmetic_of(atomic_.op), type_, type_, {old, value});
  }

  Value* update(Value* pointer, Value* value, Value* expected) const {
    if (atomic_.is_owned) {
      Value* old = memory_.load_one(pointer, type_, b_->getTrue());
      memory_.store_one(pointer, type_, updated(old, value, expected), b_->getTrue());
      return old;
    }
    if (expected != nullptr) {
      return b_->CreateExtractValue(b_->CreateAtomicCmpXchg(pointer, expected, value, {}, kRelaxed, kRelaxed), 0);
    }
    const std::optional<AtomicRMWInst::BinOp> instruction = instruction_of(atomic_.op, type_);
    return instruction ? b_->CreateAtomicRMW(*instruction, pointer, value, {}, kRelaxed) : retry(pointer, value);
  }

  // Emits a compare-and-swap loop. It skips the write if the value would not change, as is usual for a minimum or a
  // maximum.
  Value* retry(Value* pointer, Value* value) const {
    llvm::Type* word = b_->getIntNTy(type_.width());
    llvm::BasicBlock* attempt = frame_->add_block("attempt");
    llvm::BasicBlock* exchange = frame_->add_block("exchange");
    llvm::BasicBlock* done = frame_->add_block("exchanged");
    frame_->fall_into(attempt);
    llvm::LoadInst* seen = b_->CreateLoad(word, pointer);
    seen->setAtomic(kRelaxed);
    Value* old = b_->CreateBitCast(seen, value->getType());
    Value* wanted = b_->CreateBitCast(updated(old, value, nullptr), word);
    b_->CreateCondBr(b_->CreateICmpEQ(wanted, seen), done, exchange);
    frame_->start(exchange);
    Value* outcome = b_->CreateAtomicCmpXchg(pointer, seen, wanted, {}, kRelaxed, kRelaxed);
    b_->CreateCondBr(b_->CreateExtractValue(outcome, 1), done, attempt);
    frame_->start(done);
    return old;
  }

  [[nodiscard]] Value* active_values() const {
    frame_->note("combined atomics");
    return b_->CreateSelect(atomic_.at.mask, atomic_.values, lanes_->repeat(identity_of(*b_, atomic_.op, type_)));
  }

  // Makes one update at the lanes' one address, unless no lane is active. Returns the old value.
  Value* update_once(Value* total) const {
    return memory_.either(
        lanes_->any(atomic_.at.mask),
        [&] { return update(memory_.pointer(atomic_.at.array, type_, atomic_.at.first), total, nullptr); },
        [&] { return llvm::Constant::getNullValue(total->getType()); });
  }

  Value* combined() const {
    const Op op = arithmetic_of(atomic_.op == Op::atomic_sub ? Op::atomic_add : atomic_.op);
    Value* total = active_values();
    for (std::uint32_t half = lanes_->width() / 2; half > 0; half /= 2) {
      Value* low = lanes_->shuffle(total, nullptr, half, [](std::uint32_t lane) { return lane; });
      Value* high = lanes_->shuffle(total, nullptr, half, [&](std::uint32_t lane) { return half + lane; });
      total = emit_elementwise(*b_, op, type_, type_, {low, high});
    }
    update_once(b_->CreateExtractElement(total, 0UL));
    return nullptr;
  }

  // Each lane gets what it would have seen if the lanes had made their updates one after another.
  Value* combined_with_results() const {
    Value* own = active_values();
    Value* zeros = llvm::Constant::getNullValue(own->getType());
    const std::uint32_t width = lanes_->width();
    Value* running = own;
    for (std::uint32_t distance = 1; distance < width; distance *= 2) {
      running = b_->CreateAdd(
          running, lanes_->shuffle(zeros, running, width, [&](std::uint32_t lane) { return width + lane - distance; }));
    }
    Value* first = lanes_->repeat(update_once(lanes_->unit(running, width - 1)));
    return b_->CreateSelect(atomic_.at.mask, updated(first, b_->CreateSub(running, own), nullptr), zeros);
  }

  // Gives each address its own register. Zen 4 predicts that a long run of updates with one base register all have the
  // same address, and then runs them 17 times slower.
  Value* in_register(Value* pointer) const { return hide_origin(*b_, pointer, 'r'); }

  Value* every_lane() const {
    // Owned memory lies in the scratch, so an index can reach the trash from it.
    llvm::Type* word = b_->getInt64Ty();
    Value* trash = b_->CreatePtrToInt(frame_->trash(), word);
    Value* distance = b_->CreateSub(trash, b_->CreatePtrToInt(atomic_.at.array, word));
    Value* spare =
        b_->CreateTrunc(b_->CreateAShr(distance, std::countr_zero(type_.bytes())), atomic_.at.first->getType());
    const Memory::LanePointers pointers = memory_.pointers(memory_.unmasked(atomic_.at, spare), nullptr);
    llvm::SmallVector<Value*> units(lanes_->width());
    Value* staged = llvm::getSplatValue(atomic_.values) == nullptr ? frame_->stage(atomic_.values) : nullptr;
    for (std::uint32_t lane = 0; lane < units.size(); ++lane) {
      Value* value = staged != nullptr ? frame_->staged_lane(staged, lane) : lanes_->unit(atomic_.values, lane);
      Value* pointer = in_register(pointers(lane));
      units[lane] =
          update(pointer, value, atomic_.expected == nullptr ? nullptr : lanes_->unit(atomic_.expected, lane));
    }
    if (!atomic_.gives_result) return nullptr;
    return b_->CreateSelect(atomic_.at.mask, lanes_->join(units),
                            llvm::Constant::getNullValue(atomic_.values->getType()));
  }

  // Loops over the active lanes only. A locked instruction costs far more than the loop around it.
  Value* each_active_lane() const {
    llvm::Type* vector = atomic_.values->getType();
    Value* mask = atomic_.at.mask;
    const bool zero_does_nothing = type_.is_integer() && (atomic_.op == Op::atomic_add || atomic_.op == Op::atomic_sub);
    if (zero_does_nothing && !atomic_.gives_result) mask = b_->CreateAnd(mask, b_->CreateIsNotNull(atomic_.values));
    llvm::Type* word = b_->getInt32Ty();
    Value* pending = frame_->add_variable(word);
    Value* results = frame_->add_variable(vector);
    b_->CreateStore(b_->CreateZExt(lanes_->bits(mask), word), pending);
    b_->CreateStore(llvm::Constant::getNullValue(vector), results);

    const auto staged = [&](Value* all) { return all == nullptr ? nullptr : frame_->stage(all); };
    Value* indices = staged(atomic_.at.indices);
    Value* values = staged(atomic_.values);
    Value* expected = staged(atomic_.expected);

    llvm::BasicBlock* test = frame_->add_block("lanes");
    llvm::BasicBlock* body = frame_->add_block("lane");
    llvm::BasicBlock* done = frame_->add_block("lanes.done");
    frame_->fall_into(test);
    Value* left = b_->CreateLoad(word, pending);
    b_->CreateCondBr(b_->CreateIsNull(left), done, body);
    frame_->start(body);
    b_->CreateStore(b_->CreateAnd(left, b_->CreateSub(left, b_->getInt32(1))), pending);
    Value* lane = b_->CreateBinaryIntrinsic(llvm::Intrinsic::cttz, left, b_->getTrue());
    const auto own = [&](Value* all, llvm::Type* type) {
      return all == nullptr ? nullptr : b_->CreateLoad(type, b_->CreateGEP(type, all, lane));
    };
    Value* pointer = memory_.pointer(atomic_.at.array, type_, own(indices, atomic_.at.first->getType()));
    Value* value = own(values, vector->getScalarType());
    Value* old = update(pointer, value, own(expected, vector->getScalarType()));
    if (atomic_.gives_result)
      b_->CreateStore(b_->CreateInsertElement(b_->CreateLoad(vector, results), old, lane), results);
    b_->CreateBr(test);
    frame_->start(done);
    return atomic_.gives_result ? b_->CreateLoad(vector, results) : nullptr;
  }

  Frame* frame_;
  LlvmBuilder* b_;
  const Lanes* lanes_;
  Memory memory_;
  Atomic atomic_;
  ir::Type type_;
};

}  // namespace

Value* identity_of(LlvmBuilder& builder, Op atomic, ir::Type type) {
  if (type.is_float()) {
    // Adding -0 changes no number, not even -0. A minimum or a maximum ignores a NaN.
    llvm::Type* real = lane_type(builder.getContext(), type);
    const bool adds = atomic == Op::atomic_add || atomic == Op::atomic_sub;
    return adds ? llvm::ConstantFP::getNegativeZero(real) : llvm::ConstantFP::getQNaN(real);
  }
  const ir::Bits largest = type.is_signed() ? type.all_ones() / 2 : type.all_ones();
  const ir::Bits identity = atomic == Op::atomic_min   ? largest
                            : atomic == Op::atomic_max ? type.all_ones() - largest
                            : atomic == Op::atomic_and ? type.all_ones()
                                                       : 0;
  return lane_constant(builder.getContext(), type, identity);
}

Value* emit_atomic(Frame& frame, const Lanes& lanes, const Atomic& atomic) {
  return AtomicEmitter(frame, lanes, atomic).emit();
}

}  // namespace kiln::codegen::cpu
