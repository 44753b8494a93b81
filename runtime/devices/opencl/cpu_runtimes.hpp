#pragma once

#include <kiln/codegen/target.hpp>
#include <kiln/ir/function.hpp>

#include <algorithm>
#include <cstddef>

#include "ir/analysis/uniformity.hpp"
#include "support/os/threads.hpp"

// The faults of the OpenCL runtimes for CPUs, which docs/opencl.md lists. Both vectorise across a cube's units.
namespace kiln::runtime::opencl {

inline void adapt_to_intel_runtime(codegen::Target& target) {
  target.workarounds = {.crashes_on_recomputed_floats = true,
                        .loses_sign_of_products = true,
                        .misfolds_negations = true,
                        .mistakes_merged_values = true,
                        .gathers_from_narrow_indices = true,
                        .gathers_from_divergent_counters = true,
                        .needs_vectoriser_for_planes = true};
}

// Where its vectoriser gives up, Intel's runtime makes each plane operation a barrier for the whole cube. That gives
// wrong results unless all of the cube's units reach each one, and none ends early.
inline void check_vectorised(const ir::Function& function, std::string_view log) {
  if (log.find("was not vectorized") == std::string_view::npos) return;
  const ir::Uniformity uniformity(function, ir::Structure(function));
  bool exchanges = false;
  bool diverges = false;
  walk(function, [&](ir::Id id, const ir::Node& node) {
    const bool is_exchange = ir::needs_whole_plane(node.op);
    exchanges |= is_exchange;
    diverges |= (is_exchange || node.op == ir::Op::return_) && uniformity.reach[id].level != ir::Level::cube;
  });
  if (exchanges && diverges) {
    fail(function, {},
         "Intel's OpenCL runtime could not vectorise this kernel, and would get its plane operations wrong. Use the "
         "device \"cpu\"");
  }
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
