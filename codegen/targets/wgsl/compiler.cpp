#include <kiln/targets/wgsl.hpp>
#include "ir/passes/matrices/expand_matrices.hpp"
#include "codegen/workarounds/padding.hpp"
#include "codegen/expansions/planes.hpp"
#include "codegen/expansions/positions.hpp"
#include "ir/passes/expand_reports.hpp"
#include "codegen/expansions/widening.hpp"
#include "codegen/expansions/words.hpp"
#include "codegen/workarounds/zeros.hpp"
#include <kiln/support/isolated.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <map>

#include "codegen/explain/emulation.hpp"
#include "codegen/explain/remarks.hpp"
#include "codegen/features.hpp"
#include "codegen/emit/resource_facts.hpp"
#include "codegen/shader_arithmetic.hpp"
#include "codegen/workarounds/control_flow.hpp"
#include "ir/analysis/array_uses.hpp"
#include "codegen/targets/wgsl/emitter.hpp"
#include "codegen/targets/wgsl/uniformity.hpp"

namespace kiln {
namespace codegen::wgsl {
namespace {

using ir::Op;
using ir::ResourceId;
using Options = WgslCompiler::Options;
using Placements = ir::ResourceTable<ir::ArrayPlacement>;

// Empty if the device has all that the node needs.
std::string_view lacking_feature(const ir::Node& node, const WgslFeatures& has) {
  const bool is_wide = node.type.width() == 64;
  if (is_fence(node.op)) return "fences";
  if (is_atomic(node.op) && is_wide) return "64-bit atomics";
  if (is_wide && node.type.is_float() && !(has.float64 && has.int64)) return "f64";
  if (is_wide && !has.int64) return "64-bit integers";
  if ((info(node.op).effect == ir::Effect::plane || node.op == Op::sync_plane) && !has.subgroups) return "subgroups";
  if (node.op == Op::sync_plane && has.plane_barrier == WgslFeatures::PlaneBarrier::absent)
    return "a barrier for one plane (only some of the cube's planes reach this `sync_plane`)";
  return {};
}

// Buffers that share a binding have their home in the first that is accessed, or in the first that is written.
Placements place_arrays(const ir::Function& function, const Specialisation& specialisation, const Options& options) {
  const auto facts = facts_by_resource(function, specialisation);
  const ir::ResourceTable<Traffic> traffic = count_traffic(function);
  Placements placements(function.resources.size() + 1);  // `prove_uniformity` may add an array.
  std::map<std::uint32_t, std::vector<ResourceId>> sharers;
  std::size_t buffers = 0;
  for (std::uint32_t index = 0; index <= function.resources.size(); ++index) {
    const ResourceId id{index};
    placements[id] = {id, true};
    if (index == function.resources.size() || function[id].space != ir::Space::buffer || options.binding_of.empty())
      continue;
    placements[id].is_aligned = facts[id].aligned;
    if (buffers < options.binding_of.size() && traffic[id].accesses > 0)
      sharers[options.binding_of[buffers]].push_back(id);
    ++buffers;
  }
  for (const auto& [binding, ids] : sharers) {
    const ResourceId home = *std::ranges::max_element(ids, {}, [&](ResourceId id) { return traffic[id].is_written; });
    for (const ResourceId id : ids) placements[id].home = home;
  }
  return placements;
}

ir::ResourceTable<bool> find_read_bindings(const ir::Function& function, const Placements& placements) {
  const ir::ResourceTable<Traffic> traffic = count_traffic(function);
  ir::ResourceTable<bool> is_read(function.resources.size());
  for (std::uint32_t index = 0; index < function.resources.size(); ++index) {
    const ResourceId id{index};
    is_read[id] = function[id].space == ir::Space::buffer && !traffic[placements[id].home].is_written;
  }
  return is_read;
}

// A binding has less than 4 GiB, so only one of narrow numbers can be large. Any other kernel is spared 64-bit
// integers.
bool has_large_buffers(const ir::Function& function, const Specialisation& specialisation) {
  return specialisation.large_buffers && std::ranges::any_of(function.resources, [](const ir::Resource& resource) {
           return resource.space == ir::Space::buffer && resource.type.width() < 32;
         });
}

struct Lowered {
  ir::Function function;
  std::string cut_loop_errors;
};

Lowered lower(const ir::Function& function, const Specialisation& specialisation, const Options& options,
              Transcript* transcript) {
  const WgslFeatures& has = options.features;
  const CubeDim cube = function.cube_dim;
  const bool has_planes = uses_planes(function);
  constexpr std::uint32_t kMostLanes = 16;
  const bool is_padded = (has.is_lavapipe && has_spare_lanes_at_barriers(function, kMostLanes)) ||
                         spare_lanes_may_spend_trips(function, kMostLanes, has.control_flow);
  const std::uint32_t multiple = is_padded ? kMostLanes : 1;
  const auto units = static_cast<std::uint32_t>((cube.units() + multiple - 1) / multiple * multiple);
  // WebGPU promises no more than this along y and z.
  const bool is_one_row = has_planes || is_padded || cube.y > 256 || cube.z > 64;

  ir::Pipeline pipeline(function, watch(transcript, function));
  pipeline.run("expand_reports", ir::expand_reports);
  if (has_planes) {
    pipeline.run("expand_matrices", ir::expand_matrices, options.plane_dim, std::span<const ir::MatrixInstruction>());
    pipeline.run("expand_planes", ir::expand_planes, options.plane_dim,
                 ir::PlaneSupport{.has =
                                      [](Op op, ir::Type type) {
                                        return type == ir::kBool && (op == Op::plane_any || op == Op::plane_all);
                                      },
                                  .has_shuffle =
                                      [](Op op, ir::Type type, std::optional<ir::Bits> amount) {
                                        return type.width() < 64 && is_constant_butterfly(op, type, amount);
                                      }});
    if (has.plane_barrier != WgslFeatures::PlaneBarrier::needless)
      pipeline.run("widen_plane_barriers", widen_plane_barriers);
  }
  pipeline.run("expand_positions", ir::expand_positions, ir::PositionBasis{.linear_units = is_one_row});
  optimise(pipeline, has_large_buffers(function, specialisation));
  refuse_lacking(pipeline.function(), options.device_name,
                 [&](const ir::Node& node) { return lacking_feature(node, has); });
  remark_on_guards(pipeline.function(), transcript);
  // Memory is fetched for a whole subgroup, however small the planes are that it is cut into.
  remark_on_gpu_kernel(pipeline.function(), {has_planes ? options.plane_dim : 32, 32}, transcript);
  expand_shader_arithmetic(pipeline, {.has_wide_types = has.float64 && has.int64,
                                      .fuses_fma = has.fuses_fma,
                                      .rounds_f64 = !has.is_lavapipe,
                                      .respects_zeros = !has.is_lavapipe,
                                      .keeps_order = false});
  std::string cut_loop_errors = limit_control_flow(pipeline, options.device_name, has.control_flow, has.nesting);
  if (is_one_row) pipeline.run("pad_cube", ir::pad_cube, units);
  const Placements placements = place_arrays(pipeline.function(), specialisation, options);
  pipeline.run("prove_uniformity", prove_uniformity, find_read_bindings(pipeline.function(), placements));
  pipeline.run("expand_to_words", ir::expand_to_words, placements, !options.binding_of.empty());
  pipeline.run("widen_integers", ir::widen_integers);
  if (has.is_lavapipe) {
    pipeline.run("hide_masks", ir::hide_masks);
    pipeline.run("hide_shifted_products", ir::hide_shifted_products);
  }
  if (!has.folds_signed_integers) pipeline.run("hide_signed_integers", ir::hide_signed_integers);
  tidy(pipeline);
  if (!has.folds_wide_shifts) pipeline.run("hide_shift_counts", ir::hide_shift_counts);
  check_nesting(pipeline.function(), options.device_name, has.control_flow, has.nesting);
  return {pipeline.take(), std::move(cut_loop_errors)};
}

// The last parameters, if `has_starts`, are those that `expand_to_words` added for the buffers.
WgslInterface find_interface(const ir::Function& lowered, bool has_starts, bool large_buffers) {
  using Kind = ArgumentLayout::Kind;
  std::vector<std::uint32_t> buffers;
  std::uint32_t parameters = 0;
  for (const ir::Resource& resource : lowered.resources) {
    if (resource.space == ir::Space::buffer) buffers.push_back(parameters);
    if (resource.is_parameter()) ++parameters;
  }
  const std::size_t first_start = parameters - (has_starts ? buffers.size() : 0);
  WgslInterface interface;
  for (ArgumentLayout::Field field : lay_out_arguments(lowered, Packing::compact, large_buffers).fields) {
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
  return interface;
}

void check_binding_count(const ir::Function& lowered, const WgslInterface& interface, const Options& options) {
  const std::uint32_t limit = options.features.storage_buffers;
  if (interface.bindings.size() <= limit) return;
  const ir::ResourceTable<Traffic> traffic = count_traffic(lowered);
  std::vector<ir::Location> first_uses;
  for (std::uint32_t index = 0; index < lowered.resources.size(); ++index) {
    if (lowered.resources[index].is_parameter()) first_uses.push_back(traffic[ResourceId{index}].location);
  }
  fail(lowered, first_uses[interface.bindings[limit].parameter],
       fmt::format("{} buffers exceed the limit of {} storage buffers in a kernel on {}{}", interface.bindings.size(),
                   limit, options.device_name,
                   interface.cut_loop_errors.empty() ? "" : ". One of them reports loops that the driver cuts short"));
}

// No two arrays have the same storage, and WebGPU counts each in steps of 16 bytes.
std::uint64_t shared_bytes(const ir::Function& function) {
  std::uint64_t bytes = 0;
  for (const ir::Resource& resource : function.resources) {
    if (resource.space == ir::Space::shared) bytes += (resource.bytes() + 15) / 16 * 16;
  }
  return bytes;
}

Options completed(Options options) {
  std::uint32_t& width = options.plane_dim;
  if (width == 0) width = 4;
  if (!std::has_single_bit(width) || width < 4 || width > 32)
    throw Error(fmt::format("a plane in WGSL has 4, 8, 16 or 32 units, not {}", width));
  return options;
}

CompiledKernel<WgslCompiler> compile(const ir::Function& function, const Specialisation& specialisation,
                                     const Options& options, Transcript* transcript) {
  check_cube_limit(function, 1024, "a GPU");
  const auto [lowered, cut_loop_errors] = lower(function, specialisation, options, transcript);
  if (transcript != nullptr) remark_on_slow_operations(lowered, *transcript);
  WgslInterface interface =
      find_interface(lowered, !options.binding_of.empty(), has_large_buffers(function, specialisation));
  interface.cut_loop_errors = cut_loop_errors;
  check_binding_count(lowered, interface, options);
  std::string source = print_shader(lowered, interface, options);
  return {.name = function.name,
          .source = std::move(source),
          .repr = std::move(interface),
          .cube_dim = function.cube_dim,
          .shared_mem_bytes = shared_bytes(lowered),
          .debug_info = DebugInfo{std::string(WgslCompiler::kLanguage), kernel_id(function, specialisation)}};
}

}  // namespace
}  // namespace codegen::wgsl

WgslCompiler::WgslCompiler(Options options) : options_(codegen::wgsl::completed(std::move(options))) {}

CompiledKernel<WgslCompiler> WgslCompiler::compile(const ir::Function& function,
                                                   const Specialisation& specialisation) const {
  return support::isolated(function.nodes.size(),
                      [&] { return codegen::wgsl::compile(function, specialisation, options_, nullptr); });
}

void codegen::explain_for_wgsl(WgslCompiler::Options options, const Specialisation& specialisation,
                               Transcript& transcript) {
  options = wgsl::completed(std::move(options));
  options.source_lines = true;
  transcript.processor = fmt::format("webgpu, planes of {}", options.plane_dim);
  const auto kernel = wgsl::compile(transcript.prepared(), specialisation, options, &transcript);
  const WgslInterface& interface = kernel.repr.value();
  transcript.code.push_back({"WGSL", "wgsl", read_listing(kernel.source, Marks::c_family)});
  transcript.resources = {{"shared memory", fmt::format("{} bytes", kernel.shared_mem_bytes)},
                          {"buffers", fmt::format("{} storage bindings", interface.bindings.size())},
                          {"arguments", fmt::format("{} bytes in a uniform buffer", interface.arguments.bytes)}};
  transcript.resources_by = "kiln";
  transcript.gaps.emplace_back(
      "A WebGPU driver makes the machine code, and so decides the registers and the occupancy.");
}

}  // namespace kiln
