#include "gpu/kernel.hpp"

#include <kiln/ir/expansions/arithmetic.hpp>
#include <kiln/ir/expansions/atomics.hpp>
#include <kiln/ir/expansions/bits.hpp>
#include <kiln/ir/expansions/clears.hpp>
#include <kiln/ir/expansions/integers.hpp>
#include <kiln/ir/expansions/lines.hpp>
#include <kiln/ir/expansions/padding.hpp>
#include <kiln/ir/expansions/planes.hpp>
#include <kiln/ir/expansions/positions.hpp>
#include <kiln/ir/expansions/reports.hpp>
#include <kiln/ir/expansions/small_floats.hpp>
#include <kiln/ir/passes/fuse_multiply_add.hpp>
#include <kiln/ir/passes/saturate_counters.hpp>
#include <kiln/ir/pipeline.hpp>

#include <fmt/core.h>

#include <bit>

#include "explain/remarks.hpp"
#include "resource_facts.hpp"

namespace kiln::codegen {
namespace {

using ir::Op;

constexpr std::uint32_t kMaxBlockDepth = 64;
constexpr std::uint64_t kMaxStaticSharedBytes = 48 << 10;
constexpr std::uint32_t kWidestAccess = 16;

bool has_small_float(const GpuTarget& target, Op op, ir::Scalar scalar) {
  if (scalar == ir::Scalar::bf16) return (op == Op::cast || op == Op::fma) && compute_capability(target) >= 80;
  return scalar == ir::Scalar::f16 &&
         (op == Op::cast || op == Op::add || op == Op::sub || op == Op::mul || op == Op::fma);
}

ir::Function lower(const ir::Function& function, const GpuTarget& target, bool large_buffers, GpuNeeds needs,
                   Transcript* transcript) {
  const std::uint32_t plane_dim = target.plane_dim;
  std::vector<ir::MatrixInstruction> instructions;
  for (const MatrixUnit& unit : matrix_units(target)) instructions.push_back(unit.instruction);
  const bool is_one_row = function.cube_dim.z > kMaxBlockDepth;
  ir::Pipeline pipeline(function, watch(transcript, function));
  pipeline.run("expand_reports", ir::expand_reports);
  pipeline.run("expand_matrices", ir::expand_matrices, plane_dim, instructions);
  if (uses_planes(function)) pipeline.run("expand_planes", ir::expand_planes, plane_dim, ir::PlaneSupport{});
  pipeline.run("expand_positions", ir::expand_positions, ir::PositionBasis{.linear_units = is_one_row});
  optimise(pipeline, large_buffers, ir::Invariants::left);
  remark_on_gpu_kernel(pipeline.function(), {plane_dim, is_nvidia(target.route) ? 32U : 64U}, transcript);
  pipeline.run("saturate_counters", ir::saturate_counters);
  if (needs.fusion) pipeline.run("fuse_multiply_add", ir::fuse_multiply_add);
  pipeline.run("expand_small_floats", ir::expand_small_floats,
               [&](Op op, ir::Scalar scalar) { return has_small_float(target, op, scalar); });
  pipeline.run("expand_integer_operations", ir::expand_integer_operations,
               [&](Op op) { return op == Op::packed_dot && is_nvidia(target.route); });
  if (needs.math_expansions) {
    pipeline.run("expand_f32_math", ir::expand_f32_math, ir::OpFilter{});
    pipeline.run("expand_f64_math", ir::expand_f64_math, ir::OpFilter{});
  }
  pipeline.run("expand_bit_operations", ir::expand_bit_operations, 64U);
  pipeline.run("expand_float_atomics", ir::expand_float_atomics, ir::AtomicSupport([](Op op, const ir::Resource&) {
                 return op == Op::atomic_add || op == Op::atomic_sub;
               }));
  pipeline.run("expand_clears", ir::expand_clears);
  pipeline.run("expand_undefined_arithmetic", ir::expand_undefined_arithmetic);
  pipeline.run("scalarise_lines", ir::scalarise_lines);
  if (is_one_row) pipeline.run("pad_cube", ir::pad_cube, static_cast<std::uint32_t>(function.cube_dim.units()));
  tidy(pipeline);
  return pipeline.take();
}

}  // namespace

GpuKernel::GpuKernel(const GpuTarget& chosen, const ir::Function& prepared, const Specialisation& specialisation,
                     GpuNeeds needs, Transcript* notes)
    : target(chosen),
      transcript(notes),
      function(lower(prepared, chosen, specialisation.large_buffers, needs, notes)),
      matrix_units(codegen::matrix_units(chosen)),
      symbol("kiln_" + safe_name(prepared.name)),
      arguments(lay_out_arguments(function, Packing::signature, specialisation.large_buffers)),
      arrays(function.resources.size()) {
  if (arguments.bytes > kMaxGpuArgumentBytes) {
    fail(function, {},
         fmt::format("{} bytes of arguments exceed the limit of {} on {}", arguments.bytes, kMaxGpuArgumentBytes,
                     target.options.arch));
  }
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
  if (shared_bytes > kMaxStaticSharedBytes) {
    dynamic_shared = lay_out_shared(function);
    shared_bytes = dynamic_shared->bytes;
  }
}

std::optional<std::uint64_t> GpuKernel::partial_plane_mask() const {
  const std::uint64_t lanes = function.cube_dim.units() % target.plane_dim;
  return lanes == 0 ? std::nullopt : std::optional((std::uint64_t{1} << lanes) - 1);
}

}  // namespace kiln::codegen
