#include "codegen/targets/cpu/emit/private_copies.hpp"

#include "codegen/targets/cpu/emit/atomics.hpp"
#include "codegen/targets/cpu/emit/cube_walk.hpp"

namespace kiln::codegen::cpu {
namespace {

using llvm::Value;

class PrivateCopy {
 public:
  PrivateCopy(Frame& frame, const Tallies::Entry& tally)
      : frame_(&frame),
        b_(&frame.builder()),
        lanes_(frame.builder(), frame.plan().tiling.width),
        tally_(tally),
        type_(frame.plan().function[tally.buffer].type) {}

  // Takes its memory from `free` if it pays and fits below `end`, and fills that with the identity. Returns its
  // address, or null.
  Value* open(Value*& free, Value* end) {
    using Parameter = Frame::Parameter;
    Value* length = frame_->word(tally_.buffer);
    Value* padded = b_->CreateAdd(bytes_of(tally_.buffer), b_->getInt64(kCpuCopyPadding));
    Value* after = b_->CreatePtrAdd(free, b_->CreateAnd(padded, -std::uint64_t{kCpuScratchAlignment}));
    Value* cubes = b_->CreateSub(frame_->parameter(Parameter::end), frame_->parameter(Parameter::first));
    Value* pays =
        b_->CreateICmpULE(b_->CreateUDiv(length, b_->getInt64(frame_->plan().tallies.elements_per_cube)), cubes);
    Value* is_used = b_->CreateAnd({pays, b_->CreateICmpULE(after, end), overlaps_nothing()});
    copy_ = b_->CreateSelect(is_used, free, llvm::Constant::getNullValue(b_->getPtrTy()));
    length_ = b_->CreateSelect(is_used, length, b_->getInt64(0));
    free = b_->CreateSelect(is_used, after, free);
    sweep([&](Value* first) { Memory(*frame_, lanes_).store(vector_at(first), identities()); });
    return copy_;
  }

  // The merge is atomic, since other threads and other launches may be updating the buffer. A locked instruction
  // waits alone for its cache line, so lines are fetched ahead, and threads start at different places.
  void merge() {
    constexpr std::int64_t kFetchAhead = 1024;
    Value* start = b_->CreateMul(length_, frame_->parameter(Frame::Parameter::first));
    for (Value* count : frame_->cube_count) start = b_->CreateUDiv(start, b_->CreateZExt(count, b_->getInt64Ty()));
    Value* whole =
        b_->CreateAnd(b_->CreateAdd(length_, b_->getInt64(lanes_.width() - 1)), -std::uint64_t{lanes_.width()});
    start = b_->CreateAnd(start, -std::uint64_t{lanes_.width()});
    sweep([&](Value* turn) {
      Value* onward = b_->CreateAdd(turn, start);
      Addresses at =
          vector_at(b_->CreateSelect(b_->CreateICmpULT(onward, whole), onward, b_->CreateSub(onward, whole)));
      Value* values = Memory(*frame_, lanes_).load(at);
      llvm::Type* words = values->getType()->getWithNewType(b_->getIntNTy(type_.width()));
      at.array = frame_->array(tally_.buffer, nullptr);
      at.mask = b_->CreateICmpNE(b_->CreateBitCast(values, words), b_->CreateBitCast(identities(), words));
      const Memory memory(*frame_, lanes_);
      for (std::uint32_t line = 0; line < lanes_.width() * type_.bytes(); line += kCacheLineBytes)
        memory.prefetch(memory.pointer(at.array, type_, at.first), kFetchAhead + line, true);
      const auto one_by_one = [&] {
        return emit_atomic(*frame_, lanes_,
                           {.op = tally_.merge,
                            .at = at,
                            .values = values,
                            .expected = nullptr,
                            .is_owned = false,
                            .gives_result = false});
      };
      memory.either(suits_wide_swaps(at), [&] { return merge_by_wide_swaps(at); }, one_by_one);
    });
  }

 private:
  [[nodiscard]] Value* identities() const { return lanes_.repeat(identity_of(*b_, tally_.merge, type_)); }

  [[nodiscard]] std::uint32_t swapped_elements() const {
    return frame_->plan().target.isa().swapped_bytes / type_.bytes();
  }

  // Whether a vector has more changed elements than it would take swaps, lies within the buffer, and is aligned.
  [[nodiscard]] Value* suits_wide_swaps(const Addresses& at) const {
    Value* changed = b_->CreateUnaryIntrinsic(llvm::Intrinsic::ctpop, lanes_.bits(at.mask));
    Value* are_many = b_->CreateICmpUGT(changed, b_->getIntN(lanes_.width(), lanes_.width() / swapped_elements()));
    Value* is_whole = b_->CreateICmpULE(b_->CreateAdd(at.first, b_->getInt64(lanes_.width())), length_);
    Value* misplaced =
        b_->CreateAnd(b_->CreatePtrToInt(at.array, b_->getInt64Ty()), (swapped_elements() * type_.bytes()) - 1);
    return b_->CreateAnd({are_many, is_whole, b_->CreateIsNull(misplaced)});
  }

  // Merges several elements with each locked instruction. The first read is only a guess, which the swap confirms.
  Value* merge_by_wide_swaps(const Addresses& at) const {
    const Memory memory(*frame_, lanes_);
    llvm::Type* elements = memory.stored_type(type_, swapped_elements());
    llvm::Type* bits = b_->getIntNTy(swapped_elements() * type_.width());
    const llvm::Align alignment(swapped_elements() * type_.bytes());
    Value* end = b_->CreateAdd(at.first, b_->getInt64(lanes_.width()));
    emit_count(*frame_, at.first, end, swapped_elements(), "swap", [&](Value* index) {
      Value* own = b_->CreateAlignedLoad(elements, memory.pointer(copy_, type_, index), alignment);
      Value* target = memory.pointer(at.array, type_, index);
      llvm::BasicBlock* attempt = frame_->add_block("attempt");
      llvm::BasicBlock* done = frame_->add_block("swapped");
      frame_->fall_into(attempt);
      Value* seen = b_->CreateAlignedLoad(elements, target, alignment, true);
      Value* merged = emit_elementwise(*b_, arithmetic_of(tally_.merge), type_, type_, {seen, own});
      llvm::Type* words = elements->getWithNewType(b_->getIntNTy(type_.width()));
      Value* unchanged =
          b_->CreateBitCast(lanes_.spread(identity_of(*b_, tally_.merge, type_), swapped_elements()), words);
      // Arithmetic could change the bits of a NaN that no unit has updated.
      merged = b_->CreateSelect(b_->CreateICmpEQ(b_->CreateBitCast(own, words), unchanged), seen, merged);
      Value* old = b_->CreateBitCast(seen, bits);
      Value* outcome =
          b_->CreateAtomicCmpXchg(target, old, b_->CreateBitCast(merged, bits), alignment, kRelaxed, kRelaxed);
      b_->CreateCondBr(b_->CreateExtractValue(outcome, 1), done, attempt);
      frame_->start(done);
    });
    return nullptr;
  }

  [[nodiscard]] Value* bytes_of(ir::ResourceId buffer) const {
    return b_->CreateMul(frame_->length(buffer, b_->getInt64Ty()),
                         b_->getInt64(frame_->plan().function[buffer].type.bytes()));
  }

  // Through a buffer that overlaps the tally, a unit could see its own updates.
  [[nodiscard]] Value* overlaps_nothing() const {
    const Plan& plan = frame_->plan();
    Value* apart = b_->getTrue();
    const auto ends_before = [&](ir::ResourceId lower, ir::ResourceId upper) {
      Value* end = b_->CreatePtrAdd(frame_->array(lower, nullptr), bytes_of(lower));
      return b_->CreateICmpULE(end, frame_->array(upper, nullptr));
    };
    for (std::uint32_t index = 0; index < plan.function.resources.size() && !plan.exclusive[tally_.buffer]; ++index) {
      const ir::ResourceId other{index};
      if (other == tally_.buffer || plan.function[other].space != ir::Space::buffer) continue;
      Value* is_below = ends_before(other, tally_.buffer);
      apart = b_->CreateAnd(apart, b_->CreateOr(is_below, ends_before(tally_.buffer, other)));
    }
    return apart;
  }

  // Loops over the copy, a plane's width at a time. The last iteration may run into the copy's padding.
  void sweep(llvm::function_ref<void(Value*)> body) const {
    emit_count(*frame_, b_->getInt64(0), length_, lanes_.width(), "tally", body);
  }

  [[nodiscard]] Addresses vector_at(Value* first) const {
    Value* indices = b_->CreateAdd(lanes_.repeat(first), lanes_.ramp(first->getType()));
    return {copy_, type_, indices, first, 1, lanes_.all(true)};
  }

  Frame* frame_;
  LlvmBuilder* b_;
  Lanes lanes_;
  Tallies::Entry tally_;
  ir::Type type_;
  Value* copy_ = nullptr;
  Value* length_ = nullptr;  // Zero if there is no copy.
};

}  // namespace

std::uint64_t emit_private_copies(Frame& frame, llvm::Function& cubes) {
  using Parameter = Frame::Parameter;
  LlvmBuilder& b = frame.builder();
  frame.note("private tallies");
  cubes.setLinkage(llvm::Function::InternalLinkage);
  const std::vector<Tallies::Entry>& tallies = frame.plan().tallies.entries;
  const std::uint64_t address_bytes = llvm::alignTo(sizeof(std::uint64_t) * tallies.size(), kCpuScratchAlignment);

  Value* room =
      b.CreateLoad(b.getInt32Ty(), b.CreateConstGEP1_32(b.getInt32Ty(), frame.parameter(Parameter::cube_count), 3));
  Value* free = frame.parameter(Parameter::scratch);
  Value* end = b.CreatePtrAdd(free, b.CreateZExt(room, b.getInt64Ty()));
  Value* scratch = b.CreatePtrAdd(end, b.getInt64(address_bytes));
  std::vector<PrivateCopy> copies;
  for (const Tallies::Entry& tally : tallies) {
    Value* copy = copies.emplace_back(frame, tally).open(free, end);
    b.CreateStore(copy, frame.private_copy_slot(scratch, copies.size() - 1));
  }
  b.CreateCall(&cubes, {frame.parameter(Parameter::arguments), frame.parameter(Parameter::cube_count),
                        frame.parameter(Parameter::first), frame.parameter(Parameter::end), scratch});
  for (PrivateCopy& copy : copies) copy.merge();
  b.CreateRetVoid();
  return address_bytes;
}

}  // namespace kiln::codegen::cpu
