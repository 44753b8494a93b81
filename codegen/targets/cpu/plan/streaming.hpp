#pragma once

#include <kiln/codegen/compiler.hpp>

#include "codegen/targets/cpu/plan/traversal.hpp"
#include "codegen/targets/cpu/processor.hpp"

namespace llvm {
class Value;
}

namespace kiln::codegen::cpu {

class Frame;
class Lanes;
struct Addresses;

// Marks the buffers to write with non-temporal stores. An ordinary store first reads its cache line from memory, which
// is wasted on a buffer that the kernel only writes and that is too large to stay cached for the next kernel. Whole
// cache lines of such a *streamed* buffer go straight to memory instead.
ir::ResourceTable<bool> find_streamed(const ir::Function& function, const Specialisation& specialisation,
                                      const InstructionSet& isa, Traversal traversal);

// Like `Memory::store`, for a streamed buffer.
void store_streamed(Frame& frame, const Lanes& lanes, const Addresses& at, llvm::Value* vector);

// Emits a store fence at the end of a run of cubes. Non-temporal stores are weakly ordered, so without it they might
// not be visible when the thread reports that it is done.
void finish_streaming(Frame& frame);

}  // namespace kiln::codegen::cpu
