#pragma once

#include "codegen/targets/cpu/plan/schedule.hpp"
#include "codegen/targets/cpu/plan/traversal.hpp"

namespace llvm {
class Value;
}

namespace kiln::codegen::cpu {

class Group;

// Marks the accesses that should prefetch what they will touch in the next cube, or in the next iteration of a loop
// with barriers. A kernel with barriers moves its data in bursts, and the hardware prefetches nothing while it
// computes. Only consecutive accesses to buffers are marked, and only in a kernel that has barriers or runs in bands,
// or whose atomics crowd out the hardware's prefetches.
ir::NodeTable<bool> find_prefetched(const ir::Function& function, const ir::Structure& structure,
                                    const ir::NodeTable<Shape>& shapes, const Schedule& schedule, Traversal traversal);

// Emits the prefetch for a marked access. `pointer` is the address that its first lane accesses now.
void prefetch_next_turn(Group& group, ir::Id access, std::uint32_t part, llvm::Value* pointer);

// Emits prefetches before a loop that walks through buffers for one unit, for the data that later units will walk
// through. The hardware does not detect those streams, because the same loop also makes scattered loads.
void prefetch_walks(Group& group, ir::Id loop);

}  // namespace kiln::codegen::cpu
