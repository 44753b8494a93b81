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

// An ordinary store first reads its cache line from memory. A *streamed* buffer is one that the kernel only writes, and
// that is too large to stay in the caches for the next. Its whole lines go straight to memory instead.
ir::ResourceTable<bool> find_streamed(const ir::Function& function, const Specialisation& specialisation,
                                      const InstructionSet& isa, Traversal traversal);

// As `Memory::store`, for such a buffer.
void store_streamed(Frame& frame, const Lanes& lanes, const Addresses& at, llvm::Value* vector);

// At the end of a run of cubes. Nothing else orders those stores before the thread says that it is done.
void finish_streaming(Frame& frame);

}  // namespace kiln::codegen::cpu
