#pragma once

#include <span>

#include "ir/interpreter/unit.hpp"

namespace kiln::ir::interpreter {

// The unit that unit `self` reads from in a shuffle or a broadcast.
std::uint64_t source_of(Op op, std::uint64_t self, std::uint64_t operand, std::uint64_t units);

// Gives each unit of a plane its result of the operation that they all wait at. A partial plane has fewer units.
void apply_to_plane(const Instruction& instruction, std::span<const Unit> plane);

}  // namespace kiln::ir::interpreter
