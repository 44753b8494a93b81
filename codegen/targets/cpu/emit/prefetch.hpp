#pragma once

#include "codegen/targets/cpu/plan/schedule.hpp"
#include "codegen/targets/cpu/plan/traversal.hpp"

namespace llvm {
class Value;
}

namespace kiln::codegen::cpu {

class Group;

// Between barriers a cube moves its data in bursts, and the hardware prefetches nothing while it computes. This marks
// the accesses that should ask for what they will touch in the next cube, or the next trip of a loop with barriers.
ir::NodeTable<bool> find_prefetched(const ir::Function& function, const ir::Structure& structure,
                                    const ir::NodeTable<Shape>& shapes, const Schedule& schedule, Traversal traversal);

// Does so for one of them, whose first lane has this address.
void prefetch_next_turn(Group& group, ir::Id access, std::uint32_t part, llvm::Value* pointer);

// Ahead of a loop that walks through buffers for one unit, asks for the data that later units will walk through.
// Scattered loads in the same loop keep the hardware from seeing those streams.
void prefetch_walks(Group& group, ir::Id loop);

}  // namespace kiln::codegen::cpu
