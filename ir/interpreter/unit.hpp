#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "ir/interpreter/program.hpp"

namespace kiln::ir::interpreter {

// The cube that is running, and its place in the launch.
struct Cube {
  std::array<std::uint32_t, 3> dim{};
  std::array<std::uint32_t, 3> count{};
  std::array<std::uint32_t, 3> pos{};
  std::uint32_t plane_dim = 0;
};

struct Unit {
  std::uint32_t pos = 0;  // In the cube.
  Bits* frame = nullptr;
  std::byte* locals = nullptr;
  const Instruction* next = nullptr;  // While it is stopped, the `wait` or `finish` that stopped it.
};

// The value of a position or a plane query, before it is cut to its type.
std::uint64_t position(const Cube& cube, const Unit& unit, Op op, Axis axis);

// "unit 3 of cube (1, 0, 0)".
std::string describe(const Cube& cube, const Unit& unit);

class Checker;
class Counter;
class Memory;

// Runs a unit until it has to wait for others, or has finished. The checker, if any, sees each instruction first.
void advance(const Program& program, const Cube& cube, const Memory& memory, Checker* checker, Unit& unit);
void advance(const Program& program, const Cube& cube, const Memory& memory, Counter& counter, Unit& unit);

}  // namespace kiln::ir::interpreter
