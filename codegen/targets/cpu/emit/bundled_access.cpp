#include "codegen/targets/cpu/emit/bundled_access.hpp"

#include <llvm/Analysis/VectorUtils.h>

#include <algorithm>

#include "codegen/targets/cpu/emit/cube_walk.hpp"
#include "codegen/targets/cpu/emit/memory.hpp"

namespace kiln::codegen::cpu {
namespace {

using ir::Id;
using llvm::Value;

// A vector for each place in a piece.
using Columns = llvm::SmallVector<Value*, 16>;

// Transposes each square block of a matrix whose rows are vectors. With 4 rows of 8 lanes, lane 4g + c of row r changes
// places with lane 4g + r of row c. The first steps exchange whole blocks of 16 bytes between rows, and the others
// interleave within 16 bytes, which every instruction set does in one instruction.
Columns transposed(const Lanes& lanes, Columns rows, std::uint32_t scalar_bytes) {
  const auto size = static_cast<std::uint32_t>(rows.size());
  const std::uint32_t width = lanes.width();
  const std::uint32_t near = std::min(size, 16 / scalar_bytes);
  for (std::uint32_t far = size / 2; far >= near; far /= 2) {
    const Columns before = rows;
    for (std::uint32_t row = 0; row < size; ++row) {
      rows[row] = lanes.shuffle(before[row & ~far], before[row | far], width, [&](std::uint32_t lane) {
        return (lane & ~far) + (row & far) + ((lane & far) != 0 ? width : 0);
      });
    }
  }
  for (std::uint32_t step = 1; step < near; step *= 2) {
    const Columns before = rows;
    for (std::uint32_t row = 0; row < size; ++row) {
      const std::uint32_t first = (row / near * near) + (row % near / 2);
      rows[row] = lanes.shuffle(before[first], before[first + (near / 2)], width, [&](std::uint32_t lane) {
        return (lane / near * near) + (row % 2 * near / 2) + (lane % near / 2) + (lane % 2 * width);
      });
    }
  }
  return rows;
}

// A bundle, for one plane.
class BundledAccess {
 public:
  BundledAccess(Group& group, const Bundle& bundle, Bundle::Member reached, std::uint32_t part)
      : frame_(&group.frame()),
        b_(&group.builder()),
        lanes_(&group.lanes()),
        memory_(group.frame(), group.lanes()),
        bundle_(&bundle),
        array_(group.plan().function[reached.access].resource()),
        at_(group.addresses(group.plan().function[reached.access].operands[0], part)) {
    at_.array = frame_->array(array_, nullptr);
    at_.element = group.plan().function[array_].type;
    at_ = moved_by(-std::int64_t{reached.place});
  }

  [[nodiscard]] Columns load() const {
    llvm::Type* vector = memory_.stored_type(at_.element, lanes_->width());
    llvm::Type* all = llvm::ArrayType::get(vector, bundle_->size);
    const auto together = [&] {
      const Columns columns = bundle_->is_dense ? load_dense() : transposed(load_pieces());
      Value* packed = llvm::PoisonValue::get(all);
      for (std::uint32_t place = 0; place < bundle_->size; ++place)
        packed = b_->CreateInsertValue(packed, columns[place], place);
      return packed;
    };
    const auto apart = [&]() -> Value* {
      Value* staged = frame_->add_variable(all);
      for_each_place(staged, [&](const Addresses& at, Value* slot) { b_->CreateStore(memory_.load(at), slot); });
      return b_->CreateLoad(all, staged);
    };
    // An inactive unit loads the array's first piece, so there must be one.
    Value* has_piece = Lanes::is_full(at_.mask) || bundle_->is_dense
                           ? b_->getTrue()
                           : b_->CreateICmpUGE(frame_->length(array_, b_->getInt64Ty()), b_->getInt64(bundle_->size));
    Value* packed = memory_.either(b_->CreateAnd(is_usual(), has_piece), together, apart);
    Columns columns;
    for (std::uint32_t place = 0; place < bundle_->size; ++place)
      columns.push_back(b_->CreateExtractValue(packed, place));
    return columns;
  }

  void store(const Columns& columns) const {
    llvm::Type* vector = columns[0]->getType();
    const auto together = [&]() -> Value* {
      bundle_->is_dense ? store_dense(columns) : store_pieces(transposed(columns));
      return nullptr;
    };
    const auto apart = [&]() -> Value* {
      Value* staged = frame_->add_variable(llvm::ArrayType::get(vector, bundle_->size));
      for (std::uint32_t place = 0; place < bundle_->size; ++place)
        b_->CreateStore(columns[place], b_->CreateConstGEP1_32(vector, staged, place));
      for_each_place(staged,
                     [&](const Addresses& at, Value* slot) { memory_.store(at, b_->CreateLoad(vector, slot)); });
      return nullptr;
    };
    memory_.either(is_usual(), together, apart);
  }

 private:
  [[nodiscard]] Addresses moved_by(Value* distance) const {
    Addresses at = at_;
    at.first = b_->CreateAdd(at.first, distance);
    at.indices = b_->CreateAdd(at.indices, lanes_->repeat(distance));
    return at;
  }

  [[nodiscard]] Addresses moved_by(std::int64_t distance) const {
    return moved_by(llvm::ConstantInt::getSigned(at_.first->getType(), distance));
  }

  // Whether each unit's index is at least `margin` elements short of the array's length.
  [[nodiscard]] Value* are_inside(const Addresses& at, std::uint32_t margin) const {
    llvm::Type* type = at.first->getType();
    Value* length = frame_->length(array_, type);
    Value* limit = b_->CreateBinaryIntrinsic(llvm::Intrinsic::usub_sat, length, llvm::ConstantInt::get(type, margin));
    return b_->CreateICmpULT(at.indices, lanes_->repeat(limit));
  }

  // Whether each active unit's piece lies within the array, and where it is expected.
  [[nodiscard]] Value* is_usual() const {
    Value* fits = bundle_->needs_check ? are_inside(at_, bundle_->size - 1) : lanes_->all(true);
    if (bundle_->is_dense && !at_.stride) {
      Value* spaced = b_->CreateAdd(lanes_->repeat(at_.first), lanes_->ramp(at_.first->getType(), bundle_->size));
      fits = b_->CreateAnd(fits, b_->CreateICmpEQ(at_.indices, spaced));
    }
    return lanes_->every(b_->CreateOr(fits, b_->CreateNot(at_.mask)));
  }

  // The unusual case is a loop over the places, which keeps its code small. `staged` has a vector for each.
  void for_each_place(Value* staged, llvm::function_ref<void(const Addresses&, Value*)> access) const {
    emit_count(*frame_, b_->getInt64(0), b_->getInt64(bundle_->size), 1, "place", [&](Value* place) {
      Addresses at = moved_by(b_->CreateTrunc(place, at_.first->getType()));
      at.stride.reset();
      at.mask = b_->CreateAnd(at.mask, are_inside(at, 0));
      access(at, b_->CreateGEP(memory_.stored_type(at_.element, lanes_->width()), staged, place));
    });
  }

  // The plane's pieces as consecutive lines.
  [[nodiscard]] Addresses lines() const {
    return {memory_.pointer(at_.array, at_.element, at_.first),
            at_.element.with_lanes(bundle_->size),
            lanes_->ramp(b_->getInt32Ty()),
            b_->getInt32(0),
            1,
            at_.mask};
  }

  [[nodiscard]] Columns load_dense() const {
    Value* all = memory_.load(lines());
    Columns columns;
    for (std::uint32_t place = 0; place < bundle_->size; ++place)
      columns.push_back(b_->CreateShuffleVector(all, llvm::createStrideMask(place, bundle_->size, lanes_->width())));
    return columns;
  }

  void store_dense(const Columns& columns) const {
    Value* all = b_->CreateShuffleVector(llvm::concatenateVectors(*b_, columns),
                                         llvm::createInterleaveMask(lanes_->width(), bundle_->size));
    frame_->plan().streamed[array_] ? store_streamed(*frame_, *lanes_, lines(), all) : memory_.store(lines(), all);
  }

  [[nodiscard]] Columns transposed(const Columns& rows) const {
    frame_->note("transposed pieces");
    return cpu::transposed(*lanes_, rows, at_.element.bytes());
  }

  // Row r has the pieces of the units r, r + size, r + 2 * size, and so on. A short piece moves as one integer.
  [[nodiscard]] std::uint32_t piece_bytes() const { return bundle_->size * at_.element.bytes(); }
  [[nodiscard]] bool has_short_pieces() const { return piece_bytes() <= 8; }
  [[nodiscard]] llvm::Type* piece_type() const {
    return has_short_pieces() ? b_->getIntNTy(8 * piece_bytes()) : memory_.stored_type(at_.element, bundle_->size);
  }

  // The hardware does not follow as many streams as a plane has rows. A short array is in the caches already.
  void prefetch_rows(const Memory::LanePointers& pointers, bool for_writing) const {
    constexpr std::int64_t kAhead = 192;
    if (!bundle_->is_walked || frame_->plan().effort == Effort::compact) return;
    const auto fetch = [&]() -> Value* {
      for (std::uint32_t unit = 0; unit < lanes_->width(); ++unit)
        memory_.prefetch(pointers(unit), kAhead, for_writing);
      return nullptr;
    };
    memory_.either(frame_->outgrows_caches(array_), fetch, []() -> Value* { return nullptr; });
  }

  [[nodiscard]] Columns load_pieces() const {
    const Lanes row(*b_, lanes_->width() / bundle_->size);
    const Memory::LanePointers pointers =
        memory_.pointers(memory_.unmasked(at_, llvm::Constant::getNullValue(at_.first->getType())), nullptr);
    prefetch_rows(pointers, false);
    Columns rows;
    for (std::uint32_t first = 0; first < bundle_->size; ++first) {
      Columns pieces;
      for (std::uint32_t unit = first; unit < lanes_->width(); unit += bundle_->size)
        pieces.push_back(b_->CreateAlignedLoad(piece_type(), pointers(unit), llvm::Align(at_.element.bytes())));
      rows.push_back(b_->CreateBitCast(pieces.size() == 1 ? pieces[0] : row.join(pieces),
                                       memory_.stored_type(at_.element, lanes_->width())));
    }
    return rows;
  }

  void store_pieces(const Columns& rows) const {
    const Lanes row(*b_, lanes_->width() / bundle_->size);
    const Memory::LanePointers pointers = memory_.pointers(at_, frame_->trash());
    prefetch_rows(pointers, true);
    for (std::uint32_t unit = 0; unit < lanes_->width(); ++unit) {
      Value* pieces = rows[unit % bundle_->size];
      if (has_short_pieces()) pieces = b_->CreateBitCast(pieces, llvm::FixedVectorType::get(piece_type(), row.width()));
      Value* piece = row.unit(pieces, unit / bundle_->size);
      b_->CreateAlignedStore(piece, pointers(unit), llvm::Align(at_.element.bytes()));
    }
  }

  Frame* frame_;
  LlvmBuilder* b_;
  const Lanes* lanes_;
  Memory memory_;
  const Bundle* bundle_;
  ir::ResourceId array_;
  Addresses at_;  // Of each unit's piece.
};

void load_bundle(Group& group, const Bundle& bundle, Bundle::Member reached) {
  group.frame().note("bundled loads");
  const Id index = group.plan().function[reached.access].operands[0];
  std::vector<Columns> planes;
  for (std::uint32_t part = 0; part < group.size(); ++part) {
    std::uint32_t twin = 0;
    while (group.held(index, twin) != group.held(index, part) || group.mask.parts[twin] != group.mask.parts[part])
      ++twin;
    planes.push_back(twin < part ? Columns(planes[twin]) : BundledAccess(group, bundle, reached, part).load());
  }
  for (const Bundle::Member& member : bundle.members) {
    Parts parts;
    for (const Columns& columns : planes) parts.push_back(columns[member.place]);
    group.define(member.access, std::move(parts));
  }
}

void store_bundle(Group& group, const Bundle& bundle) {
  group.frame().note("bundled stores");
  for (std::uint32_t part = 0; part < group.size(); ++part) {
    Columns columns(bundle.size);
    for (const Bundle::Member& member : bundle.members)
      columns[member.place] = group.wide(group.plan().function[member.access].operands[1], part);
    BundledAccess(group, bundle, bundle.members.back(), part).store(columns);
  }
}

}  // namespace

void emit_bundled_access(Group& group, Id id, const Bundle& bundle) {
  if (group.plan().function[id].op == ir::Op::load) {
    if (!group.has(id)) load_bundle(group, bundle, *std::ranges::find(bundle.members, id, &Bundle::Member::access));
  } else if (id == bundle.members.back().access) {
    store_bundle(group, bundle);
  }
}

}  // namespace kiln::codegen::cpu
