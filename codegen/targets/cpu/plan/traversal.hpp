#pragma once

#include <kiln/ir/function.hpp>

#include <cstdint>

#include "codegen/targets/cpu/plan/tiling.hpp"

namespace kiln::codegen::cpu {

// The order in which a thread runs its cubes. The rows of a two-dimensional cube lie far apart in memory, where they
// compete for the same cache sets and defeat the hardware's prefetcher. Running one whole cube after another is
// therefore often the slowest order.
enum class Traversal : std::uint8_t {
  cubes,   // One whole cube after another, with x varying fastest.
  strips,  // Row 0 of several cubes along x, then row 1, and so on. Needs no barriers or shared memory.
  bands,   // Down a band of cubes along y, then one step along x. For a transpose, where a buffer runs along y.
};

// Chooses the order by estimating how far each buffer index moves between neighbouring cubes and rows.
Traversal choose_traversal(const ir::Function& function, const Tiling& tiling);

}  // namespace kiln::codegen::cpu
