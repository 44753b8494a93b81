#include "codegen/emit/gpu_kernel.hpp"

#include <kiln/ir/text.hpp>

#include <algorithm>
#include <bit>

#include "codegen/emit/resource_facts.hpp"
#include "codegen/expansions/planes.hpp"
#include "codegen/passes.hpp"
#include "codegen/refusals.hpp"
#include "codegen/workarounds/lasting_loads.hpp"
#include "ir/analysis/array_uses.hpp"

namespace kiln::codegen {
namespace {

constexpr std::uint32_t kMostAlignment = 16;

}  // namespace

GpuKernel::GpuKernel(const ir::Function& prepared, const Target& chosen, const CompileOptions& given)
    : target(chosen),
      options(given),
      is_placed_by_planes(target.back_end->lowering.planes == Lowering::Planes::numbered && target.plane_dim > 1 &&
                          uses_planes(prepared)),
      matrix_instructions(codegen::matrix_instructions(target, prepared.math)),
      symbol("kiln_" + safe_name(prepared.name)) {
  Legalised legalised = legalise(prepared, target, options);
  if (legalised.interior) {
    interior_entry = std::make_shared<GpuKernel>(*this);
    interior_entry->symbol += "_interior";
  }
  interior_box = std::move(legalised.interior_box);
  adopt(std::move(legalised.kernel), target.limits.separate_shared_bytes);
  check_argument_limit(function, target, arguments.bytes);
  if (!interior_entry) return;
  // One launch must fit either entry point, so both or neither have a shared block.
  interior_entry->adopt(std::move(*legalised.interior), shared_block ? 0 : target.limits.separate_shared_bytes);
  shared_bytes = std::max(shared_bytes, interior_entry->shared_bytes);
}

void GpuKernel::adopt(ir::Function legalised, std::uint64_t separate_shared_bytes) {
  function = std::move(legalised);
  if (options.source_lines) {
    for (std::string& path : function.files) path = ir::safe_path(path, ir::Charset::utf8);
  }
  const Specialisation& specialisation = options.specialisation;
  arguments = lay_out_arguments(function, Packing::signature, specialisation.large_buffers);

  const bool has_barrier = std::ranges::any_of(
      function.nodes, [](const ir::Node& node) { return info(node.op).effect == ir::Effect::barrier; });
  const ir::ResourceTable<ir::ArrayUse> uses = find_array_uses(function);
  const auto facts = facts_by_resource(function, specialisation);
  arrays = ir::ResourceTable<Array>(function.resources.size());
  for (std::uint32_t index = 0; index < function.resources.size(); ++index) {
    const ir::ResourceId id{index};
    const ir::Type type = function[id].type;
    arrays[id] = {.is_used = uses[id].is_used(),
                  .is_written = uses[id].is_written,
                  // A compiler may move a restricted pointer's accesses across a barrier or a fence.
                  .is_restricted = facts[id].exclusive && !(uses[id].is_written && has_barrier),
                  .alignment = facts[id].aligned ? std::min(1U << std::countr_zero(type.bytes()), kMostAlignment)
                                                 : type.scalar_bytes()};
  }

  is_volatile = ir::NodeTable<bool>(function.nodes.size());
  if (target.workarounds.repeats_loads) {
    const ir::NodeTable<bool> lasts = find_lasting_loads(function);
    const ir::ResourceTable<bool> may_overlap = overlapping_buffers(function, specialisation);
    walk(function, [&](ir::Id id, const ir::Node& node) {
      if (lasts[id]) is_volatile[id] = uses[node.resource()].is_written || may_overlap[node.resource()];
    });
  }

  shared_bytes = ir::separate_shared_bytes(function, kMostAlignment);
  if (shared_bytes > separate_shared_bytes) {
    shared_block = lay_out_shared(function);
    shared_bytes = shared_block->bytes;
  }
}

bool GpuKernel::picks_address(const ir::Node& access) const {
  return target.workarounds.waits_at_branches && info(access.op).form == ir::Form::load &&
         access.guard() != ir::Id::none && function[access.resource()].space == ir::Space::buffer;
}

std::optional<std::uint64_t> GpuKernel::partial_plane_mask() const {
  const std::uint64_t lanes = function.cube_dim.units() % target.plane_dim;
  return lanes == 0 ? std::nullopt : std::optional((std::uint64_t{1} << lanes) - 1);
}

EntryPoint GpuKernel::entry_point(bool has_dynamic_shared) const {
  EntryPoint entry{symbol, arguments, function.cube_dim,
                   has_dynamic_shared && shared_block ? static_cast<std::uint32_t>(shared_bytes) : 0};
  if (interior_box) entry.interior = InteriorSearch(*interior_box, entry.arguments);
  if (interior_entry) entry.interior.symbol = interior_entry->symbol;
  return entry;
}

}  // namespace kiln::codegen
