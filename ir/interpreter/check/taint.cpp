#include "ir/interpreter/check/taint.hpp"

#include <algorithm>
#include <utility>

#include "ir/interpreter/plane.hpp"

namespace kiln::ir::interpreter {
namespace {

// Whether an operand with these bits determines the result whatever the other operand is, as 0 does in `x & 0`.
bool decides(const Instruction& instruction, Bits bits) {
  if (instruction.op == Op::bit_or) return bits == instruction.type.all_ones();
  return bits == 0 && (instruction.op == Op::bit_and || (instruction.op == Op::mul && instruction.type.is_integer()));
}

}  // namespace

void Taint::clear() {
  reads_.clear();
  stored_.clear();
}

Taint::Origin Taint::add(const UninitialisedRead& read) {
  if (reads_.empty()) slots_.assign(frames_.size(), 0);
  reads_.push_back(read);
  return static_cast<Origin>(reads_.size());
}

Taint::Origin Taint::of_lane(const Instruction& instruction, const Unit& unit, Slot lane) {
  const auto [a, b, c] = instruction.inputs;
  const Bits* frame = unit.frame;
  switch (instruction.code) {
    case Code::scalar:
    case Code::line:
    case Code::choose: break;
    case Code::copy: return of(unit, a + lane);
    case Code::splat: return of(unit, a);
    case Code::extract:
      return std::max(of(unit, b),
                      frame[b] < instruction.input_type.lanes ? of(unit, a + static_cast<Slot>(frame[b])) : 0);
    case Code::insert: return std::max(of(unit, b), frame[b] == lane ? of(unit, c) : of(unit, a + lane));
    default: return 0;
  }
  if (instruction.op == Op::select) {
    const Slot condition = instruction.code == Code::line ? a + lane : a;
    return std::max(of(unit, condition), of(unit, (frame[condition] != 0 ? b : c) + lane));
  }
  Origin origin = 0;
  for (const Slot input : instruction.inputs) {
    if (of(unit, input + lane) == 0 && decides(instruction, frame[input + lane])) return 0;
    origin = std::max(origin, of(unit, input + lane));
  }
  return origin;
}

void Taint::follow(const Instruction& instruction, const Unit& unit) {
  if (instruction.type.is_none() || instruction.code == Code::wait) return;
  for (Slot lane = 0; lane < instruction.type.lanes; ++lane)
    of(unit, instruction.result + lane) = of_lane(instruction, unit, lane);
}

void Taint::follow(const Instruction& instruction, std::span<const Unit> plane) {
  const Op op = instruction.op;
  const auto [value, amount, unused] = instruction.inputs;
  for (Slot lane = 0; lane < instruction.type.lanes; ++lane) {
    Origin so_far = 0;
    for (std::size_t self = 0; self < plane.size(); ++self) {
      const Unit& unit = plane[self];
      Origin& result = of(unit, instruction.result + lane);
      if (info(op).form == Form::shuffle) {
        result =
            std::max(of(unit, amount), of(plane[source_of(op, self, unit.frame[amount], plane.size())], value + lane));
        continue;
      }
      const Origin before = std::exchange(so_far, std::max(so_far, of(unit, value + lane)));
      result = op == Op::plane_exclusive_sum ? before : so_far;
    }
    if (info(op).form == Form::shuffle || op == Op::plane_inclusive_sum || op == Op::plane_exclusive_sum) continue;
    for (const Unit& unit : plane) of(unit, instruction.result + lane) = so_far;
  }
}

Taint::Origin Taint::at(const std::byte* address) const {
  const auto found = stored_.find(address);
  return found == stored_.end() ? 0 : found->second;
}

void Taint::set(const std::byte* address, Origin origin) {
  if (origin == 0) {
    stored_.erase(address);
  } else {
    stored_[address] = origin;
  }
}

void Taint::clear(const std::byte* first, const std::byte* end) {
  stored_.erase(stored_.lower_bound(first), stored_.lower_bound(end));
}

}  // namespace kiln::ir::interpreter
