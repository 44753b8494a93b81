#pragma once

#include <kiln/codegen/target.hpp>

#include <algorithm>
#include <cstddef>

#include "support/os/threads.hpp"

// The faults of the OpenCL runtimes for CPUs, which docs/opencl.md lists. Both vectorise across a cube's units.
namespace kiln::runtime::opencl {

inline void adapt_to_intel_runtime(codegen::Target& target) {
  target.workarounds = {.crashes_on_recomputed_floats = true,
                        .loses_sign_of_products = true,
                        .misfolds_negations = true,
                        .mistakes_merged_values = true,
                        .gathers_from_narrow_indices = true,
                        .gathers_from_divergent_counters = true};
}

// Any other runtime for a CPU is taken to be PoCL, or to be built on it.
inline void adapt_to_pocl(codegen::Target& target) {
  target.workarounds = {.misfolds_constant_nans = true,
                        .mixes_up_half_temporaries = true,
                        .loses_sign_of_products = true,
                        .mistakes_divergent_loops = true,
                        .merges_strided_accesses = true,
                        .repeats_loads = true,
                        .gathers_from_narrow_indices = true,
                        .copies_code_after_barriers = true};
  // PoCL keeps the local arrays of all a cube's units on the stack of one of its threads, and does not check that they
  // fit.
  constexpr std::size_t kRoomForTheRest = std::size_t{128} << 10;
  const std::size_t stack_bytes = support::default_stack_bytes();
  target.limits.cube_local_bytes = stack_bytes - std::min(kRoomForTheRest, stack_bytes / 2);
}

}  // namespace kiln::runtime::opencl
