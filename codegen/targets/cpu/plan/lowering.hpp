#pragma once

#include "codegen/explain/transcript.hpp"
#include "ir/passes/specialise_interior.hpp"

#include "codegen/targets/cpu/processor.hpp"
#include "codegen/targets/cpu/plan/tiling.hpp"

namespace kiln::codegen::cpu {

struct Lowered {
  ir::Function kernel;
  std::optional<ir::Interior> interior;
};

// Runs the passes that leave only what the emitter can translate.
Lowered lower(const ir::Function& function, const Specialisation& specialisation, const CpuTarget& target,
              const Tiling& tiling, Transcript* transcript);

}  // namespace kiln::codegen::cpu
