#include "codegen/targets/cpu/plan/private_atomics.hpp"

#include "codegen/targets/cpu/emit/atomics.hpp"
#include "codegen/targets/cpu/emit/cube_walk.hpp"

namespace kiln::codegen::cpu {
namespace {

using ir::Op;
using llvm::Value;

// A private copy may take up to half of a first-level cache.
constexpr std::uint64_t kMaxCopyBytes = std::uint64_t{16} << 10;

// Initialising and merging this many elements costs about as much as one locked instruction.
constexpr std::uint64_t kElementsPerUnit = 8;

template <class Visit>
void for_each_tally(const Plan& plan, const Visit& visit) {
  for (std::uint32_t index = 0; index < plan.function.resources.size(); ++index) {
    const ir::ResourceId id{index};
    if (const std::optional<Op> merge = plan.private_atomics[id]; merge && plan.effort == Effort::full)
      visit(id, *merge);
  }
}

// Loops over a private copy, a plane's width at a time. The last iteration may pass the buffer's length, but stays
// within the space that is reserved for the copy.
void sweep_copy(Frame& frame, ir::ResourceId id, llvm::function_ref<void(const Addresses&)> body) {
  LlvmBuilder& b = frame.builder();
  const Lanes lanes(b, frame.plan().tiling.width);
  const Frame::PrivateCopy& tally = frame.private_atomics[id];
  Value* length = b.CreateSelect(tally.is_copied, frame.word(id), b.getInt64(0));
  emit_count(frame, b.getInt64(0), length, lanes.width(), "tally", [&](Value* first) {
    Value* indices = b.CreateAdd(lanes.repeat(first), lanes.ramp(first->getType()));
    body({tally.copy, frame.plan().function[id].type, indices, first, 1, lanes.all(true)});
  });
}

}  // namespace

ir::ResourceTable<std::optional<Op>> find_private_atomics(const ir::Function& function,
                                                          const ir::NodeTable<std::uint32_t>& uses,
                                                          const ir::ResourceTable<bool>& exclusive) {
  ir::ResourceTable<std::optional<Op>> merges(function.resources.size());
  ir::ResourceTable<bool> seen(function.resources.size());
  walk(function, [&](ir::Id id, const ir::Node& node) {
    if (!is_access(node.op)) return;
    const ir::ResourceId array = node.resource();
    // Floats are excluded, because adding up partial sums can give a result that no order of the updates would.
    const bool qualifies = function[array].space == ir::Space::buffer && function[array].type.is_integer() &&
                           exclusive[array] && uses[id] == 0;
    const std::optional<Op> merge = qualifies ? merge_of(node.op) : std::nullopt;
    merges[array] = !seen[array] || merges[array] == merge ? merge : std::nullopt;
    seen[array] = true;
  });
  return merges;
}

void start_private_atomics(Frame& frame) {
  LlvmBuilder& b = frame.builder();
  const Lanes lanes(b, frame.plan().tiling.width);
  for_each_tally(frame.plan(), [&](ir::ResourceId id, Op merge) {
    frame.note("private tallies");
    const ir::Type type = frame.plan().function[id].type;
    Value* cubes = b.CreateSub(frame.parameter(Frame::Parameter::end), frame.parameter(Frame::Parameter::first));
    Value* worthwhile = b.CreateMul(cubes, b.getInt64(frame.plan().function.cube_dim.units() * kElementsPerUnit));
    Value* fits = b.CreateICmpULE(frame.word(id), b.getInt64(kMaxCopyBytes / type.scalar_bytes()));
    frame.private_atomics[id] = {frame.reserve(kMaxCopyBytes),
                                 b.CreateAnd(fits, b.CreateICmpULE(frame.word(id), worthwhile))};
    sweep_copy(frame, id,
               [&](const Addresses& at) { Memory(frame, lanes).store(at, lanes.repeat(identity_of(b, merge, type))); });
  });
}

void merge_private_atomics(Frame& frame) {
  LlvmBuilder& b = frame.builder();
  const Lanes lanes(b, frame.plan().tiling.width);
  for_each_tally(frame.plan(), [&](ir::ResourceId id, Op merge) {
    sweep_copy(frame, id, [&](Addresses at) {
      Value* values = Memory(frame, lanes).load(at);
      at.array = frame.array(id, nullptr);
      at.mask = b.CreateICmpNE(values, lanes.repeat(identity_of(b, merge, at.element)));
      emit_atomic(
          frame, lanes,
          {.op = merge, .at = at, .values = values, .expected = nullptr, .is_owned = false, .gives_result = false});
    });
  });
}

}  // namespace kiln::codegen::cpu
