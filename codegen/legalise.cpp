#include "codegen/legalise.hpp"

#include "codegen/expansions/arithmetic.hpp"
#include "codegen/expansions/atomics.hpp"
#include "codegen/expansions/bits.hpp"
#include "codegen/expansions/clears.hpp"
#include "codegen/workarounds/guards.hpp"
#include "codegen/expansions/integers.hpp"
#include "codegen/expansions/lines.hpp"
#include "codegen/expansions/math/math.hpp"
#include "codegen/workarounds/padding.hpp"
#include "codegen/expansions/planes.hpp"
#include "codegen/expansions/positions.hpp"
#include "ir/passes/expand_reports.hpp"
#include "codegen/expansions/small_floats.hpp"
#include "codegen/workarounds/varying.hpp"
#include "codegen/workarounds/zeros.hpp"
#include "codegen/workarounds/count_from_zero.hpp"
#include "ir/passes/fuse_multiply_add.hpp"
#include "ir/passes/saturate_counters.hpp"
#include "codegen/workarounds/widen_indices.hpp"
#include "ir/pipeline.hpp"

#include "codegen/explain/remarks.hpp"
#include "codegen/emit/resource_facts.hpp"

namespace kiln::codegen {
namespace {

using ir::Op;

constexpr std::uint32_t kMaxBlockDepth = 64;

std::optional<ir::InteriorBranch> find_branch(const ir::Function& function, InteriorTests tests, bool large_buffers) {
  constexpr std::uint32_t kMostBoxBytes = 28;  // With padding.
  const bool has_room =
      lay_out_arguments(function, Packing::signature, large_buffers).bytes + kMostBoxBytes <= kMaxGpuArgumentBytes;
  return branch_on_interior(function, tests == InteriorTests::by_launch_or_cube && has_room);
}

ir::Function finish(ir::Pipeline pipeline, const GpuProfile& profile, const Specialisation& specialisation,
                    bool is_one_row) {
  const auto units = static_cast<std::uint32_t>(pipeline.function().cube_dim.units());
  const auto lacks = [&](ir::Type type) { return ir::OpFilter([&, type](Op op) { return !profile.has(op, type); }); };
  pipeline.run("saturate_counters", ir::saturate_counters);
  pipeline.run("expand_small_floats", ir::expand_small_floats, profile.has_small_float);
  pipeline.run("expand_integer_operations", ir::expand_integer_operations,
               [&](Op op) { return profile.has(op, ir::kI32); });
  if (!profile.has_math) {
    pipeline.run("expand_f32_math", ir::expand_f32_math, lacks(ir::kF32));
    pipeline.run("expand_f64_math", ir::expand_f64_math, lacks(ir::kF64));
  }
  pipeline.run("expand_bit_operations", ir::expand_bit_operations, 64U);
  // The buffer of `expand_reports` is past those that the launch describes, and only has integers added to it.
  const auto facts = facts_by_resource(pipeline.function(), specialisation);
  pipeline.run("expand_atomics", ir::expand_atomics, [&](const ir::Node& atomic) {
    const Op op = atomic.op;
    if (profile.loses_fine_grained_atomics && facts[atomic.resource()].fine_grained)
      return !atomic.type.is_float() &&
             (op == Op::atomic_add || op == Op::atomic_swap || op == Op::atomic_compare_swap);
    return !atomic.type.is_float() || profile.has(op == Op::atomic_sub ? Op::atomic_add : op, atomic.type);
  });
  if (profile.waits_at_branches) pipeline.run("clamp_guarded_loads", ir::clamp_guarded_loads);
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
    // These passes hide values behind the unit's position. In a cube of one unit they read it along x, which needs no
    // expansion. That would fold it to 0 and uncover the values, and Intel's runtime vectorises even such a cube.
    if (units > 1)
      pipeline.run("expand_positions", ir::expand_positions, ir::PositionBasis{.linear_units = is_one_row});
  }
  if (profile.vectorises_units && !specialisation.large_buffers) pipeline.run("widen_indices", ir::widen_indices);
  if (profile.is_intels_for_cpus) pipeline.run("hide_negations", ir::hide_negations);
  if (profile.vectorises_units) pipeline.run("hide_shifted_products", ir::hide_shifted_products);
  if (profile.may_be_pocl) pipeline.run("hide_nans", ir::hide_nans);
  if (is_one_row) pipeline.run("pad_cube", ir::pad_cube, units);
  tidy(pipeline);
  return pipeline.take();
}

}  // namespace

ir::ResourceTable<bool> overlapping_buffers(const ir::Function& function, const Specialisation& specialisation) {
  const auto facts = facts_by_resource(function, specialisation);
  ir::ResourceTable<bool> may_overlap(function.resources.size());
  for (std::uint32_t index = 0; index < function.resources.size(); ++index) {
    const ir::ResourceId id{index};
    may_overlap[id] = function[id].is_parameter() && !facts[id].exclusive;
  }
  return may_overlap;
}

Lowered lower_for_gpu(const ir::Function& function, const GpuProfile& profile, const Specialisation& specialisation,
                      Transcript* transcript) {
  const bool by_planes = profile.numbers_planes && uses_planes(function);
  const bool large_buffers = specialisation.large_buffers;
  std::vector<ir::MatrixInstruction> instructions;
  for (const MatrixUnit& unit : profile.matrix_units) instructions.push_back(unit.instruction);
  const bool is_one_row = by_planes || function.cube_dim.z > kMaxBlockDepth;
  ir::Pipeline pipeline(function, watch(transcript, function));
  pipeline.run("expand_reports", ir::expand_reports);
  pipeline.run("expand_matrices", ir::expand_matrices, profile.plane_dim, instructions);
  if (uses_planes(function)) pipeline.run("expand_planes", ir::expand_planes, profile.plane_dim, profile.planes);
  pipeline.run("expand_positions", ir::expand_positions, ir::PositionBasis{.linear_units = is_one_row});
  optimise(pipeline, large_buffers, ir::Invariants::left);
  remark_on_gpu_kernel(pipeline.function(), {profile.plane_dim, profile.segment_bytes}, transcript);
  if (profile.is_intels_for_cpus) pipeline.run("count_from_zero", ir::count_from_zero);
  // Products are fused before the interior's copy is made, so that both copies round alike.
  pipeline.run("fuse_multiply_add", ir::fuse_multiply_add);

  Lowered lowered{.is_placed_by_planes = by_planes};
  std::optional<ir::InteriorBranch> branch;
  if (profile.interior_tests != InteriorTests::none && function.bounds == Bounds::checked)
    branch = find_branch(pipeline.function(), profile.interior_tests, large_buffers);
  if (branch) {
    const auto tidied_interior = [&] {
      ir::Pipeline interior(std::move(branch->interior));
      tidy(interior);
      return interior;
    };
    // A transcript leaves out the second entry point, since it only repeats the first one's code without the checks.
    if (transcript != nullptr) {
      remark_on_guards(tidied_interior().function(), transcript);
    } else if (branch->box_may_be_whole_grid()) {
      lowered.interior_only = finish(tidied_interior(), profile, specialisation, is_one_row);
    }
    pipeline.run("branch_on_interior", [&](const ir::Function&) { return std::move(branch->kernel); });
    tidy(pipeline);
    lowered.interior_box = std::move(branch->box);
  } else {
    remark_on_guards(pipeline.function(), transcript);
  }
  lowered.function = finish(std::move(pipeline), profile, specialisation, is_one_row);
  return lowered;
}

}  // namespace kiln::codegen
