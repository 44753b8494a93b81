#include "codegen/targets/cpu/emit/cube_walk.hpp"

namespace kiln::codegen::cpu {
namespace {

using llvm::Value;
using CubePosition = std::array<Value*, 3>;

constexpr std::uint32_t kBandRows = 32;

// Emits a loop from `first` to `end`. `body` returns the step for each iteration.
void emit_loop(Frame& frame, Value* first, Value* end, const char* name, llvm::function_ref<Value*(Value*)> body) {
  LlvmBuilder& b = frame.builder();
  Value* counter = frame.add_variable(b.getInt64Ty());
  b.CreateStore(first, counter);
  llvm::BasicBlock* head = frame.add_block(name);
  llvm::BasicBlock* done = frame.add_block("done");
  b.CreateCondBr(b.CreateICmpULT(first, end), head, done);
  frame.start(head);
  Value* current = b.CreateLoad(b.getInt64Ty(), counter, name);
  Value* next = b.CreateAdd(current, body(current), "", true, true);
  b.CreateStore(next, counter);
  b.CreateCondBr(b.CreateICmpULT(next, end), head, done);
  frame.start(done);
}

CubePosition place_of(Frame& frame, Value* cube) {
  LlvmBuilder& b = frame.builder();
  CubePosition place{};
  for (std::size_t axis = 0; axis < place.size(); ++axis) {
    Value* extent = b.CreateZExt(frame.cube_count[axis], b.getInt64Ty());
    place[axis] = b.CreateTrunc(axis == 2 ? cube : b.CreateURem(cube, extent), b.getInt32Ty());
    cube = b.CreateUDiv(cube, extent);
  }
  return place;
}

// Counts like an odometer, so that no cube needs a division. The step does not pass the end of the row.
CubePosition advanced(Frame& frame, CubePosition place, Value* step) {
  LlvmBuilder& b = frame.builder();
  for (std::size_t axis = 0; axis < place.size(); ++axis) {
    Value* next = b.CreateAdd(place[axis], b.CreateZExtOrTrunc(step, b.getInt32Ty()));
    step = b.CreateICmpEQ(next, frame.cube_count[axis]);
    place[axis] = b.CreateSelect(step, b.getInt32(0), next);
  }
  return place;
}

Value* at_most(LlvmBuilder& b, Value* value, Value* limit) {
  return b.CreateBinaryIntrinsic(llvm::Intrinsic::umin, value, limit);
}

// The first row of the band that holds row `y`, and how many rows it has. The last may be short.
std::pair<Value*, Value*> band_at(Frame& frame, Value* y) {
  LlvmBuilder& b = frame.builder();
  Value* top = b.CreateAnd(y, ~(kBandRows - 1));
  return {top, at_most(b, b.CreateSub(frame.cube_count[1], top), b.getInt32(kBandRows))};
}

// Converts a number in the traversal order to a cube's position. A band covers the same range of numbers as it would
// with x varying fastest, but within the band y varies fastest.
CubePosition place_in_band(Frame& frame, Value* turn) {
  LlvmBuilder& b = frame.builder();
  const auto wide = [&](Value* value) { return b.CreateZExt(value, b.getInt64Ty()); };
  const auto [x, y, z] = place_of(frame, turn);
  const auto [top, rows] = band_at(frame, y);
  Value* within = b.CreateAdd(b.CreateMul(wide(b.CreateSub(y, top)), wide(frame.cube_count[0])), wide(x));
  Value* column = b.CreateTrunc(b.CreateUDiv(within, wide(rows)), b.getInt32Ty());
  return {column, b.CreateAdd(top, b.CreateTrunc(b.CreateURem(within, wide(rows)), b.getInt32Ty())), z};
}

CubePosition advanced_in_band(Frame& frame, const CubePosition& place) {
  LlvmBuilder& b = frame.builder();
  const auto [top, rows] = band_at(frame, place[1]);
  Value* below = b.CreateAdd(place[1], b.getInt32(1));
  Value* column_ends = b.CreateICmpEQ(below, b.CreateAdd(top, rows));
  const CubePosition onward = advanced(frame, place, column_ends);
  Value* band_ends = b.CreateAnd(column_ends, b.CreateIsNull(onward[0]));
  return {onward[0], b.CreateSelect(band_ends, onward[1], b.CreateSelect(column_ends, top, below)), onward[2]};
}

Value* number_of(Frame& frame, const CubePosition& place) {
  LlvmBuilder& b = frame.builder();
  const auto wide = [&](Value* value) { return b.CreateZExt(value, b.getInt64Ty()); };
  Value* number = wide(place[2]);
  for (const std::size_t axis : {1, 0}) {
    number = b.CreateMul(number, wide(frame.cube_count[axis]));
    number = b.CreateAdd(number, wide(place[axis]));
  }
  return number;
}

}  // namespace

void emit_count(Frame& frame, Value* first, Value* end, std::uint64_t step, const char* name,
                llvm::function_ref<void(Value*)> body) {
  emit_loop(frame, first, end, name, [&](Value* current) {
    body(current);
    return frame.builder().getInt64(step);
  });
}

void walk_cubes(Frame& frame, std::uint64_t longest, llvm::function_ref<void(Value*, Value*)> body) {
  LlvmBuilder& b = frame.builder();
  Value* first = frame.parameter(Frame::Parameter::first);
  Value* end = frame.parameter(Frame::Parameter::end);
  CubePosition variables{};
  for (Value*& variable : variables) variable = frame.add_variable(b.getInt32Ty());
  const auto move_to = [&](const CubePosition& place) {
    for (std::size_t axis = 0; axis < place.size(); ++axis) b.CreateStore(place[axis], variables[axis]);
  };
  const bool in_bands = frame.plan().traversal == Traversal::bands;
  if (in_bands) frame.note("bands");
  move_to(in_bands ? place_in_band(frame, first) : place_of(frame, first));
  emit_loop(frame, first, end, "cube", [&](Value* turn) {
    CubePosition place{};
    for (std::size_t axis = 0; axis < place.size(); ++axis) place[axis] = b.CreateLoad(b.getInt32Ty(), variables[axis]);
    frame.cube_pos = {place[0], place[1], place[2], in_bands ? number_of(frame, place) : turn};
    Value* count = b.getInt64(longest);
    if (longest > 1) {
      Value* in_row = b.CreateZExt(b.CreateSub(frame.cube_count[0], place[0]), b.getInt64Ty());
      for (Value* limit : {in_row, b.CreateSub(end, turn)}) count = at_most(b, count, limit);
    }
    body(turn, count);
    move_to(in_bands ? advanced_in_band(frame, place) : advanced(frame, place, count));
    return count;
  });
}

}  // namespace kiln::codegen::cpu
