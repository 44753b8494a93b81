#include "codegen/targets/wgsl/bindings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "codegen/emit/resource_facts.hpp"
#include "ir/analysis/array_uses.hpp"

namespace kiln::codegen::wgsl {
namespace {

using ir::ResourceId;

void check_binding_count(const ir::Function& lowered, const WgslInterface& interface, const Target& target) {
  const std::uint32_t limit = target.limits.buffers;
  if (interface.bindings.size() <= limit) return;
  const ir::ResourceTable<ir::ArrayUse> uses = find_array_uses(lowered);
  std::vector<ir::Location> first_uses;
  for (std::uint32_t index = 0; index < lowered.resources.size(); ++index) {
    if (lowered.resources[index].is_parameter()) first_uses.push_back(uses[ResourceId{index}].location);
  }
  fail(lowered, first_uses[interface.bindings[limit].parameter],
       fmt::format("{} buffers exceed the limit of {} storage buffers in a kernel on {}{}", interface.bindings.size(),
                   limit, target.name,
                   interface.cut_loop_errors.empty() ? "" : ". One of them reports loops that the driver cuts short"));
}

}  // namespace

Placements place_arrays(const ir::Function& function, const CompileOptions& options) {
  const auto facts = facts_by_resource(function, options.specialisation);
  const ir::ResourceTable<ir::ArrayUse> uses = find_array_uses(function);
  Placements placements(function.resources.size());
  std::map<std::uint32_t, std::vector<ResourceId>> sharers;
  std::size_t buffers = 0;
  for (std::uint32_t index = 0; index < function.resources.size(); ++index) {
    const ResourceId id{index};
    placements[id] = {id, true};
    if (function[id].space != ir::Space::buffer || options.binding_of.empty()) continue;
    placements[id].is_aligned = facts[id].aligned;
    if (buffers < options.binding_of.size() && uses[id].is_used()) sharers[options.binding_of[buffers]].push_back(id);
    ++buffers;
  }
  for (const auto& [binding, ids] : sharers) {
    const ResourceId home = *std::ranges::max_element(ids, {}, [&](ResourceId id) { return uses[id].is_written; });
    for (const ResourceId id : ids) placements[id].home = home;
  }
  return placements;
}

ir::ResourceTable<bool> find_read_bindings(const ir::Function& function, const Placements& placements) {
  const ir::ResourceTable<ir::ArrayUse> uses = find_array_uses(function);
  ir::ResourceTable<bool> is_read(function.resources.size());
  for (std::uint32_t index = 0; index < function.resources.size(); ++index) {
    const ResourceId id{index};
    is_read[id] = function[id].space == ir::Space::buffer && !uses[placements[id].home].is_written;
  }
  return is_read;
}

// The last parameters, if there is a `binding_of`, are those that `expand_to_words` added for the buffers.
WgslInterface find_interface(const ir::Function& lowered, const Target& target, const CompileOptions& options,
                             std::string cut_loop_errors) {
  using Kind = ArgumentLayout::Kind;
  std::vector<std::uint32_t> buffers;
  std::uint32_t parameters = 0;
  for (const ir::Resource& resource : lowered.resources) {
    if (resource.space == ir::Space::buffer) buffers.push_back(parameters);
    if (resource.is_parameter()) ++parameters;
  }
  const std::size_t first_start = parameters - (options.binding_of.empty() ? 0 : buffers.size());
  WgslInterface interface{.cut_loop_errors = std::move(cut_loop_errors)};
  for (ArgumentLayout::Field field :
       lay_out_arguments(lowered, Packing::compact, options.specialisation.large_buffers).fields) {
    if (field.kind == Kind::address) {
      interface.bindings.push_back({field.parameter, field.writes});
      continue;
    }
    if (field.parameter >= first_start) {
      field.kind = Kind::address;
      field.parameter = buffers[field.parameter - first_start];
    }
    field.offset = interface.arguments.bytes;
    interface.arguments.bytes += field.bytes;
    interface.arguments.fields.push_back(field);
  }
  check_binding_count(lowered, interface, target);
  return interface;
}

}  // namespace kiln::codegen::wgsl
