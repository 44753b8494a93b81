#include "codegen/emit/gpu_kernel.hpp"

#include <fmt/format.h>

#include <bit>

#include "codegen/workarounds/lasting_loads.hpp"
#include "codegen/legalise.hpp"
#include "codegen/emit/resource_facts.hpp"

namespace kiln::codegen {
namespace {

using ir::Op;

constexpr std::uint32_t kWidestAccess = 16;

}  // namespace

GpuKernel::GpuKernel(const GpuProfile& chosen, const ir::Function& prepared, const Specialisation& specialisation,
                     Transcript* notes)
    : GpuKernel(chosen, lower_for_gpu(prepared, chosen, specialisation, notes), "kiln_" + safe_name(prepared.name),
                specialisation, notes) {}

GpuKernel::GpuKernel(GpuProfile chosen, Lowered lowered, std::string entry_point, const Specialisation& specialisation,
                     Transcript* notes)
    : profile(std::move(chosen)),
      transcript(notes),
      is_placed_by_planes(lowered.is_placed_by_planes),
      function(std::move(lowered.function)),
      interior_box(std::move(lowered.interior_box)),
      symbol(std::move(entry_point)),
      arguments(lay_out_arguments(function, Packing::signature, specialisation.large_buffers)),
      arrays(function.resources.size()),
      is_volatile(function.nodes.size()) {
  bool has_barrier = false;
  walk(function, [&](ir::Id, const ir::Node& node) {
    has_barrier |= info(node.op).effect == ir::Effect::barrier;
    if (!is_access(node.op)) return;
    arrays[node.resource()].is_used = true;
    arrays[node.resource()].is_written |= info(node.op).effect == ir::Effect::writes;
  });

  const auto facts = facts_by_resource(function, specialisation);
  for (std::uint32_t index = 0; index < function.resources.size(); ++index) {
    const ir::ResourceId id{index};
    const ir::Resource& resource = function[id];
    Array& array = arrays[id];
    // A compiler may move a restricted pointer's accesses across a barrier or a fence.
    array.is_restricted = facts[id].exclusive && !(array.is_written && has_barrier);
    array.alignment = facts[id].aligned ? std::min(1U << std::countr_zero(resource.type.bytes()), kWidestAccess)
                                        : resource.type.scalar_bytes();
    if (resource.space == ir::Space::shared && array.is_used)
      shared_bytes += (resource.bytes() + kWidestAccess - 1) / kWidestAccess * kWidestAccess;
  }
  if (profile.may_be_pocl) {
    const ir::NodeTable<bool> lasts = find_lasting_loads(function);
    const ir::ResourceTable<bool> may_overlap = overlapping_buffers(function, specialisation);
    walk(function, [&](ir::Id id, const ir::Node& node) {
      if (!lasts[id]) return;
      const ir::ResourceId array = node.resource();
      is_volatile[id] = arrays[array].is_written || may_overlap[array];
    });
  }
  if (shared_bytes > profile.max_separate_shared_bytes) {
    shared_block = lay_out_shared(function);
    shared_bytes = shared_block->bytes;
  }
  if (!lowered.interior_only) return;
  // One launch must fit either entry point, so both or neither have a shared block.
  GpuProfile alike = profile;
  if (shared_block) alike.max_separate_shared_bytes = 0;
  interior_entry =
      std::make_shared<GpuKernel>(std::move(alike), Lowered{std::move(*lowered.interior_only), is_placed_by_planes},
                                  symbol + "_interior", specialisation, nullptr);
  shared_bytes = std::max(shared_bytes, interior_entry->shared_bytes);
}

bool GpuKernel::picks_address(const ir::Node& access) const {
  return profile.waits_at_branches && info(access.op).form == ir::Form::load && access.guard() != ir::Id::none &&
         function[access.resource()].space == ir::Space::buffer;
}

std::uint32_t GpuKernel::lane_pattern(const ir::Node& node) const {
  if (node.op != Op::plane_shuffle_xor && node.op != Op::plane_shuffle_up && node.op != Op::plane_shuffle_down)
    return 0;
  return amd_lane_pattern(profile.amd_generation, node.op, function.constant(node.operands[1]).value_or(0)).value_or(0);
}

void GpuKernel::check_argument_limit(std::uint32_t bytes, std::uint32_t limit) const {
  if (bytes > limit)
    fail(function, {}, fmt::format("{} bytes of arguments exceed the limit of {} on {}", bytes, limit, profile.name));
}

std::optional<std::uint64_t> GpuKernel::partial_plane_mask() const {
  const std::uint64_t lanes = function.cube_dim.units() % profile.plane_dim;
  return lanes == 0 ? std::nullopt : std::optional((std::uint64_t{1} << lanes) - 1);
}

}  // namespace kiln::codegen
