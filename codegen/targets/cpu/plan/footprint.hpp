#pragma once

#include <cstdint>

#include "codegen/targets/cpu/plan/plan.hpp"

namespace kiln::codegen::cpu {

// What a phase takes for one plane.
struct Footprint {
  std::uint64_t size = 0;      // In vector instructions.
  std::uint64_t pressure = 0;  // The most vector registers that it needs at once.

  // Of the part that runs most often: how many planes it takes to keep the processor busy while each waits for its own
  // results.
  std::uint64_t planes_to_fill = 1;

  bool has_loop = false;
  bool planes_loop_apart = false;    // Some loop needs no mask for one plane, but would for several.
  bool planes_branch_apart = false;  // The same for an `if`.
};

Footprint measure_footprint(const Plan& plan, const Phase& phase);

}  // namespace kiln::codegen::cpu
