#pragma once

#include <array>

#include "codegen/passes.hpp"

// The CPU's own passes, in the order in which `legalise` runs them.
namespace kiln::codegen::cpu {

extern const std::array<Pass, 1> kGridPasses;
extern const std::array<Pass, 8> kFirstPasses;
extern const std::array<Pass, 2> kLoopPasses;
extern const std::array<Pass, 2> kLastPasses;

}  // namespace kiln::codegen::cpu
