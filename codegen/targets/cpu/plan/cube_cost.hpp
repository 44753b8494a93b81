#pragma once

#include <kiln/ir/function.hpp>

#include <optional>

#include "codegen/targets/cpu/plan/tiling.hpp"

// What the thread pool is told about a kernel's cubes, in order to share them out.
namespace kiln::codegen::cpu {

// Roughly the vector instructions that one cube of a legalised function runs, or nothing if it has a loop.
std::optional<std::uint64_t> estimate_cube_cost(const ir::Function& function, const Tiling& tiling);

// Whether no loop's end, and no branch around or out of a loop, depends on data or on the cube. Each cube then does
// about the same work, except at the edges.
bool has_even_cubes(const ir::Function& prepared);

}  // namespace kiln::codegen::cpu
