#pragma once

#include <span>

#include "interpreter/unit.hpp"

namespace kiln::ir::interpreter {

// Gives each unit of a plane its result of the operation that they all wait at. A partial plane has fewer units.
void apply_to_plane(const Instruction& instruction, std::span<const Unit> plane);

}  // namespace kiln::ir::interpreter
