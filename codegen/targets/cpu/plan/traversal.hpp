#pragma once

#include <kiln/ir/function.hpp>

#include <cstdint>

#include "codegen/targets/cpu/plan/tiling.hpp"

namespace kiln::codegen::cpu {

// The order in which a grid's work is done. A cube's rows lie far apart in memory, where they compete for the same
// cache sets and defeat the hardware's prefetcher, so one whole cube after another is often the slowest.
enum class Traversal : std::uint8_t {
  cubes,   // One after another, x fastest.
  strips,  // The first row of several neighbours along x, then their second. Only without barriers and shared memory.
  bands,   // Down a few rows of cubes, then along x. For a transpose, where some buffer's neighbours are along y.
};

Traversal choose_traversal(const ir::Function& function, const Tiling& tiling);

}  // namespace kiln::codegen::cpu
