#pragma once

#include <kiln/ir/function.hpp>

#include <array>
#include <cstdint>
#include <vector>

#include "ir/lane_function.hpp"

namespace kiln::ir::interpreter {

// Where a value's first lane is in a unit's frame. The other lanes follow it.
using Slot = std::uint32_t;

// Holds 1 in every frame. It is the guard of an access that has none.
inline constexpr Slot kTrueSlot = 0;
inline constexpr Slot kNoSlot = UINT32_MAX;

enum class Code : std::uint8_t {
  constant,
  read,
  length,
  position,
  scalar,  // An elementwise operation on scalars.
  line,    // An elementwise operation on lines.
  choose,  // A `select` between whole lines.
  splat,
  extract,
  insert,
  load,
  store,
  clear,
  atomic,
  fence,
  copy,
  jump,
  jump_unless,
  wait,  // For the rest of the plane or cube, at a barrier or a plane operation.
  finish,
};

struct Instruction {
  Code code = Code::finish;
  Op op = Op::return_;
  Type type;        // Of the result; for an access, of the element.
  Type input_type;  // Of the first operand.
  Slot result = kTrueSlot;
  std::array<Slot, 3> inputs{};
  Slot guard = kTrueSlot;
  Slot lane = kNoSlot;          // Of an access to one lane of a line. Its type is then the lane's.
  Slot own_position = kNoSlot;  // Of an access to a buffer whose index is an `absolute_pos`: that position.
  std::uint64_t immediate = 0;  // The node's, or where a jump goes.
  LaneFunction function = nullptr;

  [[nodiscard]] ResourceId resource() const { return static_cast<ResourceId>(immediate); }
};

// A function as a flat list with jumps, so that all a unit needs to stop and resume is its frame and an index.
struct Program {
  Header header;
  std::vector<Instruction> instructions;
  std::vector<Location> locations;  // Of each instruction.
  ResourceTable<bool> accessed;
  Slot frame_size = kTrueSlot + 1;
  bool syncs_cube = false;

  [[nodiscard]] const Resource& operator[](ResourceId id) const {
    return header.resources[static_cast<std::size_t>(id)];
  }
  [[nodiscard]] Location location(const Instruction& instruction) const {
    return locations[static_cast<std::size_t>(&instruction - instructions.data())];
  }
};

Program flatten(const Function& function);

}  // namespace kiln::ir::interpreter
