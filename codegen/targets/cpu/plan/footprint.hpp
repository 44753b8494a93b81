#pragma once

#include <cstdint>

#include "codegen/targets/cpu/plan/plan.hpp"

namespace kiln::codegen::cpu {

// An estimate of the resources that one plane needs to run a phase. It decides how many planes are interleaved, and
// whether the phase is split.
struct Footprint {
  std::uint64_t size = 0;      // In vector instructions.
  std::uint64_t pressure = 0;  // The most vector registers that it needs at once.

  // How many planes must be interleaved to hide the latency of the longest dependency chain in the hottest code.
  std::uint64_t planes_to_fill = 1;

  bool has_loop = false;
  bool takes_tickets = false;  // It uses the result of an atomic on one element, which all threads contend for.
  // It walks along rows of a buffer that are the same for every y, as in A times B transposed.
  bool rows_share_pieces = false;
  bool planes_loop_apart = false;    // Some loop's exit is uniform in a plane but not across planes.
  bool planes_branch_apart = false;  // Some `if`'s condition is uniform in a plane but not across planes.
};

Footprint measure_footprint(const Plan& plan, const Phase& phase);

}  // namespace kiln::codegen::cpu
