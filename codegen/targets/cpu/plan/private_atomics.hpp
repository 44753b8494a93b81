#pragma once

#include <kiln/ir/function.hpp>

#include <optional>

namespace kiln::codegen::cpu {

class Frame;

// A *tally* is a buffer of integers that a kernel only adds to, say, and never reads, such as a histogram or a total.
// No unit can tell when an update lands. So if it is short, a run of cubes updates a copy of its own, without locks or
// shared cache lines, and merges that in at its end.

// Gives each tally the atomic that merges a copy.
ir::ResourceTable<std::optional<ir::Op>> find_tallies(const ir::Function& function,
                                                      const ir::NodeTable<std::uint32_t>& uses,
                                                      const ir::ResourceTable<bool>& exclusive);

// Before and after the run of cubes.
void start_tallies(Frame& frame);
void merge_tallies(Frame& frame);

}  // namespace kiln::codegen::cpu
