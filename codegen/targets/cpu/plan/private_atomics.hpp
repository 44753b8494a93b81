#pragma once

#include <kiln/ir/function.hpp>

#include <optional>

namespace kiln::codegen::cpu {

class Frame;

// Privatisation of atomics. A *tally* is an integer buffer, such as a histogram, that a kernel accesses only with one
// kind of commutative atomic, whose results it ignores. No unit can then observe when an update takes effect. So if the
// buffer is short, each thread updates a private copy during its run of cubes, with no locked instructions and no
// contended cache lines, and merges the copy into the buffer at the end.

// Returns, for each tally, the atomic operation that merges a copy into it, and nothing for any other array.
ir::ResourceTable<std::optional<ir::Op>> find_private_atomics(const ir::Function& function,
                                                              const ir::NodeTable<std::uint32_t>& uses,
                                                              const ir::ResourceTable<bool>& exclusive);

// These emit the code that initialises the copies before a run of cubes, and that merges them after it.
void start_private_atomics(Frame& frame);
void merge_private_atomics(Frame& frame);

}  // namespace kiln::codegen::cpu
