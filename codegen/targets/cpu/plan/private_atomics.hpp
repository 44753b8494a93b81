#pragma once

#include <kiln/ir/function.hpp>

#include <optional>
#include <vector>

// Privatisation of atomics. A *tally* is a buffer, such as a histogram, that a kernel accesses only with one kind of
// commutative atomic, whose results it ignores. No unit can then observe when an update takes effect. So a thread may
// update a private copy during its run of cubes, with no locked instructions and no contended cache lines, and merge
// the copy into the buffer at the end. Whether that pays depends on the buffer's length, so it is decided for each run.
namespace kiln::codegen::cpu {

// Whether the updates that several units make to one element with this atomic can be made as one. The language lets
// floats be added in any grouping if the results are unused, except in `Math::strict`.
bool can_combine(const ir::Header& kernel, ir::Op atomic, ir::Type type, bool gives_result);

// Returns, for each tally, the atomic operation that merges a copy into it, and nothing for any other array.
ir::ResourceTable<std::optional<ir::Op>> find_private_atomics(const ir::Function& function,
                                                              const ir::NodeTable<std::uint32_t>& uses);

// The tallies of a kernel. All copies of the kernel use the same private copies.
struct Tallies {
  struct Entry {
    ir::ResourceId buffer;   // In the function that they were found in.
    std::uint32_t argument;  // Where the buffer's address is among the entry's arguments.
    ir::Op merge;
  };

  explicit Tallies(const ir::Function& function);

  std::vector<Entry> entries;

  // A run of cubes uses a private copy if that has at most so many elements for each cube.
  std::uint64_t elements_per_cube = 0;
};

}  // namespace kiln::codegen::cpu
