#include "codegen/targets/cpu/plan/private_atomics.hpp"

#include "ir/analysis/structure.hpp"

namespace kiln::codegen::cpu {
namespace {

using ir::Op;

// Initialising and scanning this many elements of a copy costs about as much as one locked instruction.
constexpr std::uint64_t kElementsPerUpdate = 8;

// A guess at the updates that a unit makes with an atomic in a loop.
constexpr std::uint64_t kUpdatesInLoop = 16;

// Each tally has code of its own in the entry, which also compares it with every other buffer.
constexpr std::size_t kMostTallies = 16;

}  // namespace

bool can_combine(const ir::Header& kernel, Op atomic, ir::Type type, bool gives_result) {
  const bool adds = atomic == Op::atomic_add || atomic == Op::atomic_sub;
  if (gives_result) return adds && type.is_integer();
  if (adds) return type.is_integer() || kernel.math != Math::strict;
  return is_atomic(atomic) && atomic != Op::atomic_swap && atomic != Op::atomic_compare_swap;
}

ir::ResourceTable<std::optional<Op>> find_private_atomics(const ir::Function& function,
                                                          const ir::NodeTable<std::uint32_t>& uses) {
  ir::ResourceTable<std::optional<Op>> merges(function.resources.size());
  // A fence promises other kernels and the host that the updates before it can be seen.
  if (contains(function, Op::fence_device)) return merges;
  ir::ResourceTable<bool> seen(function.resources.size());
  walk(function, [&](ir::Id id, const ir::Node& node) {
    if (!is_access(node.op)) return;
    const ir::ResourceId array = node.resource();
    std::optional<Op> merge;
    if (function[array].space == ir::Space::buffer && uses[id] == 0 && can_combine(function, node.op, node.type, false))
      merge = node.op == Op::atomic_sub ? Op::atomic_add : node.op;
    merges[array] = !seen[array] || merges[array] == merge ? merge : std::nullopt;
    seen[array] = true;
  });
  return merges;
}

Tallies::Tallies(const ir::Function& function)
    : elements_per_cube(function.cube_dim.units() * kElementsPerUpdate *
                        (contains(function, Op::loop) ? kUpdatesInLoop : 1)) {
  const auto merges = find_private_atomics(function, count_uses(function));
  std::uint32_t argument = 0;
  for (std::uint32_t index = 0; index < function.resources.size() && entries.size() < kMostTallies; ++index) {
    const ir::ResourceId id{index};
    if (const std::optional<Op> merge = merges[id]) entries.push_back({id, argument, *merge});
    if (function[id].is_parameter()) argument += function[id].space == ir::Space::buffer ? 2 : 1;
  }
}

}  // namespace kiln::codegen::cpu
