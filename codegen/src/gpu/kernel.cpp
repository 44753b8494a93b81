#include "gpu/kernel.hpp"

#include <kiln/ir/expansions/arithmetic.hpp>
#include <kiln/ir/expansions/atomics.hpp>
#include <kiln/ir/expansions/bits.hpp>
#include <kiln/ir/expansions/clears.hpp>
#include <kiln/ir/expansions/integers.hpp>
#include <kiln/ir/expansions/lines.hpp>
#include <kiln/ir/expansions/math.hpp>
#include <kiln/ir/expansions/padding.hpp>
#include <kiln/ir/expansions/planes.hpp>
#include <kiln/ir/expansions/positions.hpp>
#include <kiln/ir/expansions/reports.hpp>
#include <kiln/ir/expansions/small_floats.hpp>
#include <kiln/ir/expansions/varying.hpp>
#include <kiln/ir/expansions/zeros.hpp>
#include <kiln/ir/passes/count_from_zero.hpp>
#include <kiln/ir/passes/fuse_multiply_add.hpp>
#include <kiln/ir/passes/saturate_counters.hpp>
#include <kiln/ir/passes/widen_indices.hpp>
#include <kiln/ir/pipeline.hpp>

#include <fmt/core.h>

#include <bit>

#include "explain/remarks.hpp"
#include "gpu/lasting_loads.hpp"
#include "resource_facts.hpp"

namespace kiln::codegen {
namespace {

using ir::Op;

constexpr std::uint32_t kMaxBlockDepth = 64;
constexpr std::uint32_t kWidestAccess = 16;

ir::ResourceTable<bool> overlapping_buffers(const ir::Function& function, const Specialisation& specialisation) {
  const auto facts = facts_by_resource(function, specialisation);
  ir::ResourceTable<bool> may_overlap(function.resources.size());
  for (std::uint32_t index = 0; index < function.resources.size(); ++index) {
    const ir::ResourceId id{index};
    may_overlap[id] = function[id].is_parameter() && !facts[id].exclusive;
  }
  return may_overlap;
}

ir::Function lower(const ir::Function& function, const GpuProfile& profile, const Specialisation& specialisation,
                   bool by_planes, Transcript* transcript) {
  const bool large_buffers = specialisation.large_buffers;
  std::vector<ir::MatrixInstruction> instructions;
  for (const MatrixUnit& unit : profile.matrix_units) instructions.push_back(unit.instruction);
  const bool is_one_row = by_planes || function.cube_dim.z > kMaxBlockDepth;
  const ir::PositionBasis basis{.linear_units = is_one_row};
  const auto lacks = [&](ir::Type type) { return ir::OpFilter([&, type](Op op) { return !profile.has(op, type); }); };
  ir::Pipeline pipeline(function, watch(transcript, function));
  pipeline.run("expand_reports", ir::expand_reports);
  pipeline.run("expand_matrices", ir::expand_matrices, profile.plane_dim, instructions);
  if (uses_planes(function)) {
    pipeline.run("expand_planes", ir::expand_planes, profile.plane_dim, ir::PlaneSupport([&](Op op, ir::Type type) {
                   return profile.plane_dim > 1 && info(op).form == ir::Form::unary && profile.has(op, type);
                 }));
  }
  pipeline.run("expand_positions", ir::expand_positions, basis);
  optimise(pipeline, large_buffers, ir::Invariants::left);
  remark_on_gpu_kernel(pipeline.function(), {profile.plane_dim, profile.segment_bytes}, transcript);
  if (profile.is_intels_for_cpus) pipeline.run("count_from_zero", ir::count_from_zero);
  pipeline.run("saturate_counters", ir::saturate_counters);
  pipeline.run("fuse_multiply_add", ir::fuse_multiply_add);
  pipeline.run("expand_small_floats", ir::expand_small_floats, profile.has_small_float);
  pipeline.run("expand_integer_operations", ir::expand_integer_operations,
               [&](Op op) { return profile.has(op, ir::kI32); });
  if (!profile.has_math) {
    pipeline.run("expand_f32_math", ir::expand_f32_math, lacks(ir::kF32));
    pipeline.run("expand_f64_math", ir::expand_f64_math, lacks(ir::kF64));
  }
  pipeline.run("expand_bit_operations", ir::expand_bit_operations, 64U);
  pipeline.run("expand_float_atomics", ir::expand_float_atomics,
               ir::AtomicSupport([&](Op op, const ir::Resource& array) {
                 return profile.has(op == Op::atomic_sub ? Op::atomic_add : op, array.type);
               }));
  pipeline.run("expand_clears", ir::expand_clears);
  pipeline.run("expand_undefined_arithmetic", ir::expand_undefined_arithmetic);
  if (profile.is_intels_for_cpus) {
    pipeline.run("hide_uniform_accesses", ir::hide_uniform_accesses);
    pipeline.run("hide_conditions", ir::hide_conditions);
  }
  if (profile.may_be_pocl)
    pipeline.run("hide_strides", ir::hide_strides, overlapping_buffers(pipeline.function(), specialisation));
  pipeline.run("scalarise_lines", ir::scalarise_lines);
  if (profile.is_intels_for_cpus || profile.may_be_pocl) {
    pipeline.run("hide_uniform_starts", ir::hide_uniform_starts,
                 profile.may_be_pocl ? ir::Starts::in_divergent_code : ir::Starts::of_divergent_variables);
    if (profile.is_intels_for_cpus) pipeline.run("hide_floats_of_positions", ir::hide_floats_of_positions);
    // Intel's runtime vectorises even a cube of one unit, so there the position that hides values must not be folded.
    if (function.cube_dim.units() > 1) pipeline.run("expand_positions", ir::expand_positions, basis);
  }
  if (profile.vectorises_units && !large_buffers) pipeline.run("widen_indices", ir::widen_indices);
  if (profile.is_intels_for_cpus) pipeline.run("hide_negations", ir::hide_negations);
  if (profile.vectorises_units) pipeline.run("hide_shifted_products", ir::hide_shifted_products);
  if (profile.may_be_pocl) pipeline.run("hide_nans", ir::hide_nans);
  if (is_one_row) pipeline.run("pad_cube", ir::pad_cube, static_cast<std::uint32_t>(function.cube_dim.units()));
  tidy(pipeline);
  return pipeline.take();
}

}  // namespace

GpuKernel::GpuKernel(GpuProfile chosen, const ir::Function& prepared, const Specialisation& specialisation,
                     Transcript* notes)
    : profile(std::move(chosen)),
      transcript(notes),
      is_placed_by_planes(profile.numbers_planes && uses_planes(prepared)),
      function(lower(prepared, profile, specialisation, is_placed_by_planes, notes)),
      symbol("kiln_" + safe_name(prepared.name)),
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
