#pragma once

#include <kiln/codegen/transcript.hpp>
#include <kiln/ir/passes/specialise_interior.hpp>

#include "cpu/target.hpp"
#include "cpu/tiling.hpp"

namespace kiln::codegen::cpu {

struct Lowered {
  ir::Function kernel;
  std::optional<ir::Interior> interior;
};

// Runs the passes that leave only what the emitter can translate.
Lowered lower(const ir::Function& function, const Specialisation& specialisation, const CpuTarget& target,
              const Tiling& tiling, Transcript* transcript);

}  // namespace kiln::codegen::cpu
