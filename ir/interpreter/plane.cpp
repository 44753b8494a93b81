#include "ir/interpreter/plane.hpp"

#include <algorithm>

namespace kiln::ir::interpreter {
namespace {

void shuffle(const Instruction& instruction, std::span<const Unit> plane) {
  for (std::size_t self = 0; self < plane.size(); ++self) {
    Bits* frame = plane[self].frame;
    const Unit& source = plane[source_of(instruction.op, self, frame[instruction.inputs[1]], plane.size())];
    std::copy_n(source.frame + instruction.inputs[0], instruction.type.lanes, frame + instruction.result);
  }
}

void ballot(const Instruction& instruction, std::span<const Unit> plane) {
  Bits votes = 0;
  for (std::size_t self = 0; self < plane.size(); ++self) votes |= plane[self].frame[instruction.inputs[0]] << self;
  for (const Unit& unit : plane) unit.frame[instruction.result] = votes;
}

// A reduction or a scan of one lane, in the order of the units.
void accumulate(const Instruction& instruction, std::span<const Unit> plane, Slot lane) {
  const Slot result = instruction.result + lane;
  Bits total = 0;
  for (const Unit& unit : plane) {
    const Bits before = total;
    const Bits own = unit.frame[instruction.inputs[0] + lane];
    total = &unit == plane.data() ? own : instruction.function(total, own, 0);
    unit.frame[result] = instruction.op == Op::plane_exclusive_sum ? before : total;
  }
  if (instruction.op == Op::plane_inclusive_sum || instruction.op == Op::plane_exclusive_sum) return;
  for (const Unit& unit : plane) unit.frame[result] = total;
}

}  // namespace

std::uint64_t source_of(Op op, std::uint64_t self, std::uint64_t operand, std::uint64_t units) {
  std::uint64_t source = operand;
  if (op == Op::plane_shuffle_xor) source = self ^ operand;
  if (op == Op::plane_shuffle_up) source = self - operand;  // Wraps past the end.
  if (op == Op::plane_shuffle_down) source = self + operand;
  if (source < units) return source;
  return op == Op::plane_broadcast ? 0 : self;
}

void apply_to_plane(const Instruction& instruction, std::span<const Unit> plane) {
  switch (info(instruction.op).form) {
    case Form::barrier: break;
    case Form::shuffle: shuffle(instruction, plane); break;
    case Form::ballot: ballot(instruction, plane); break;
    case Form::elect:
      for (const Unit& unit : plane) unit.frame[instruction.result] = &unit == plane.data() ? 1 : 0;
      break;
    default:
      for (Slot lane = 0; lane < instruction.type.lanes; ++lane) accumulate(instruction, plane, lane);
  }
}

}  // namespace kiln::ir::interpreter
