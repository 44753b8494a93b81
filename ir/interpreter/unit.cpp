#include "ir/interpreter/unit.hpp"

#include <algorithm>
#include <atomic>

#include "ir/interpreter/check/checker.hpp"
#include "ir/interpreter/counter.hpp"
#include "ir/interpreter/memory.hpp"

namespace kiln::ir::interpreter {
namespace {

void apply_to_lanes(const Instruction& instruction, Bits* frame) {
  const auto [a, b, c] = instruction.inputs;
  for (Slot lane = 0; lane < instruction.type.lanes; ++lane) {
    frame[instruction.result + lane] = instruction.function(frame[a + lane], frame[b + lane], frame[c + lane]);
  }
}

void copy_lanes(const Bits* from, Slot lanes, Bits* to) {
  // Most values are scalars, for which a call to memmove would be the whole cost.
  if (lanes == 1) {
    *to = *from;
  } else {
    std::copy_n(from, lanes, to);
  }
}

template <class Observer>
void run_unit(const Program& program, const Cube& cube, const Memory& memory, Unit& unit, const Observer& observe) {
  Bits* const frame = unit.frame;
  const Instruction* const first = program.instructions.data();
  for (const Instruction* next = unit.next;;) {
    const Instruction& instruction = *next++;
    observe(instruction);
    const Type type = instruction.type;
    const auto [a, b, c] = instruction.inputs;
    Bits* const result = frame + instruction.result;
    switch (instruction.code) {
      case Code::constant: std::fill_n(result, type.lanes, instruction.immediate); break;
      case Code::read: *result = memory.value(instruction.resource()) & type.all_ones(); break;
      case Code::length: *result = memory.length(instruction.resource()) & type.all_ones(); break;
      case Code::position:
        *result = position(cube, unit, instruction.op, static_cast<Axis>(instruction.immediate)) & type.all_ones();
        break;
      case Code::scalar: *result = instruction.function(frame[a], frame[b], frame[c]); break;
      case Code::line: apply_to_lanes(instruction, frame); break;
      case Code::choose: copy_lanes(frame + (frame[a] != 0 ? b : c), type.lanes, result); break;
      case Code::splat: std::fill_n(result, type.lanes, frame[a]); break;
      case Code::extract: *result = frame[b] < instruction.input_type.lanes ? frame[a + frame[b]] : 0; break;
      case Code::insert:
        copy_lanes(frame + a, type.lanes, result);
        if (frame[b] < type.lanes) result[frame[b]] = frame[c];
        break;
      case Code::load: memory.load(instruction, unit); break;
      case Code::store: memory.store(instruction, unit); break;
      case Code::clear: memory.clear(instruction, unit); break;
      case Code::atomic: memory.update(instruction, unit); break;
      case Code::fence: std::atomic_thread_fence(std::memory_order_seq_cst); break;
      case Code::copy: copy_lanes(frame + a, type.lanes, result); break;
      case Code::jump: next = first + instruction.immediate; break;
      case Code::jump_unless:
        if (frame[a] == 0) next = first + instruction.immediate;
        break;
      case Code::wait:
      case Code::finish: unit.next = &instruction; return;
    }
  }
}

}  // namespace

void advance(const Program& program, const Cube& cube, const Memory& memory, Checker* checker, Unit& unit) {
  if (checker == nullptr) {
    run_unit(program, cube, memory, unit, [](const Instruction& /*instruction*/) {});
  } else {
    run_unit(program, cube, memory, unit, [&](const Instruction& instruction) { checker->observe(instruction, unit); });
  }
}

void advance(const Program& program, const Cube& cube, const Memory& memory, Counter& counter, Unit& unit) {
  run_unit(program, cube, memory, unit, [&](const Instruction& instruction) { counter.observe(instruction, unit); });
}

}  // namespace kiln::ir::interpreter
