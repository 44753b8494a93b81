#include "codegen/targets/cpu/plan/streaming.hpp"

#include <llvm/IR/IntrinsicsX86.h>

#include "codegen/emit/llvm/versions.hpp"
#include "codegen/emit/resource_facts.hpp"
#include "codegen/targets/cpu/emit/memory.hpp"

namespace kiln::codegen::cpu {

ir::ResourceTable<bool> find_streamed(const ir::Function& function, const Specialisation& specialisation,
                                      const InstructionSet& isa, Traversal traversal) {
  ir::ResourceTable<bool> streamed(function.resources.size());
  if (!isa.has_streaming_stores || traversal == Traversal::bands) return streamed;
  const ir::ResourceTable<Specialisation::BufferFacts> facts = facts_by_resource(function, specialisation);
  ir::ResourceTable<bool> is_read(function.resources.size());
  walk(function, [&](ir::Id /*id*/, const ir::Node& node) {
    if (!is_access(node.op)) return;
    const ir::ResourceId array = node.resource();
    is_read[array] = is_read[array] || node.op != ir::Op::store;
    streamed[array] = facts[array].exceeds_cache && facts[array].exclusive && !is_read[array];
  });
  return streamed;
}

// Only whole, aligned cache lines are streamed. Streaming part of a line is far slower than an ordinary store.
void store_streamed(Frame& frame, const Lanes& lanes, const Addresses& at, llvm::Value* vector) {
  const Memory memory(frame, lanes);
  const auto cached = [&]() -> llvm::Value* {
    memory.store(at, vector);
    return nullptr;
  };
  if (at.stride != 1 || lanes.width() * at.element.bytes() % kCacheLineBytes != 0) {
    cached();
    return;
  }
  frame.note("streaming stores");
  LlvmBuilder& b = frame.builder();
  llvm::Value* start = memory.pointer(at.array, at.element, at.first);
  const auto streaming = [&]() -> llvm::Value* {
    b.CreateAlignedStore(vector, start, llvm::Align(kCacheLineBytes))
        ->setMetadata(llvm::LLVMContext::MD_nontemporal,
                      llvm::MDNode::get(b.getContext(), llvm::ConstantAsMetadata::get(b.getInt32(1))));
    return nullptr;
  };
  llvm::Value* is_aligned = b.CreateIsNull(b.CreateAnd(b.CreatePtrToInt(start, b.getInt64Ty()), kCacheLineBytes - 1));
  memory.either(b.CreateAnd(is_aligned, lanes.every(at.mask)), streaming, cached);
}

void finish_streaming(Frame& frame) {
  const Plan& plan = frame.plan();
  for (std::uint32_t index = 0; index < plan.function.resources.size(); ++index) {
    if (!plan.streamed[ir::ResourceId{index}]) continue;
    llvm_versions::call_intrinsic(frame.builder(), llvm::Intrinsic::x86_sse_sfence);
    return;
  }
}

}  // namespace kiln::codegen::cpu
