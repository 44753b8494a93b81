#include "codegen/targets/cpu/emit/atomics.hpp"

namespace kiln::codegen::cpu {
namespace {

using ir::Op;
using llvm::AtomicRMWInst;
using llvm::Value;

constexpr auto kRelaxed = llvm::AtomicOrdering::Monotonic;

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
    const std::optional<Op> merge = merge_of(atomic_.op);
    if (at.stride == 0 && !atomic_.gives_result && type_.is_integer() && merge) return combined(arithmetic_of(*merge));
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

  // All lanes have one address, so the plane makes one update.
  Value* combined(Op op) const {
    Value* total =
        b_->CreateSelect(atomic_.at.mask, atomic_.values, lanes_->repeat(identity_of(*b_, atomic_.op, type_)));
    for (std::uint32_t half = lanes_->width() / 2; half > 0; half /= 2) {
      Value* low = lanes_->shuffle(total, nullptr, half, [](std::uint32_t lane) { return lane; });
      Value* high = lanes_->shuffle(total, nullptr, half, [&](std::uint32_t lane) { return half + lane; });
      total = emit_elementwise(*b_, op, type_, type_, {low, high});
    }
    const auto apply = [&]() -> Value* {
      update(memory_.pointer(atomic_.at.array, type_, atomic_.at.first), b_->CreateExtractElement(total, 0UL), nullptr);
      return nullptr;
    };
    return memory_.either(lanes_->any(atomic_.at.mask), apply, []() -> Value* { return nullptr; });
  }

  // Gives each address its own register. Zen 4 predicts that a long run of updates with one base register all have the
  // same address, and then runs them 17 times slower.
  Value* in_register(Value* pointer) const { return hide_origin(*b_, pointer, 'r'); }

  Value* every_lane() const {
    llvm::SmallVector<Value*> units = memory_.pointers(atomic_.at, frame_->trash());
    for (std::uint32_t lane = 0; lane < units.size(); ++lane) {
      Value* value = lanes_->unit(atomic_.values, lane);
      units[lane] = update(in_register(units[lane]), value,
                           atomic_.expected == nullptr ? nullptr : lanes_->unit(atomic_.expected, lane));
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

    llvm::BasicBlock* test = frame_->add_block("lanes");
    llvm::BasicBlock* body = frame_->add_block("lane");
    llvm::BasicBlock* done = frame_->add_block("lanes.done");
    frame_->fall_into(test);
    Value* left = b_->CreateLoad(word, pending);
    b_->CreateCondBr(b_->CreateIsNull(left), done, body);
    frame_->start(body);
    b_->CreateStore(b_->CreateAnd(left, b_->CreateSub(left, b_->getInt32(1))), pending);
    Value* lane = b_->CreateBinaryIntrinsic(llvm::Intrinsic::cttz, left, b_->getTrue());
    const auto own = [&](Value* all) { return all == nullptr ? nullptr : b_->CreateExtractElement(all, lane); };
    Value* pointer = memory_.pointer(atomic_.at.array, type_, own(atomic_.at.indices));
    Value* value = own(atomic_.values);
    Value* old = update(pointer, value, own(atomic_.expected));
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

std::optional<Op> merge_of(Op access) {
  if (access == Op::atomic_sub) return Op::atomic_add;
  const bool commutes = is_atomic(access) && access != Op::atomic_swap && access != Op::atomic_compare_swap;
  return commutes ? std::optional(access) : std::nullopt;
}

Value* identity_of(LlvmBuilder& builder, Op atomic, ir::Type type) {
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
