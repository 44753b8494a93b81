#include "codegen/passes.hpp"

#include <kiln/support/isolated.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <set>

#include "codegen/emit/resource_facts.hpp"
#include "codegen/expansions/arithmetic.hpp"
#include "codegen/expansions/atomics.hpp"
#include "codegen/expansions/bits.hpp"
#include "codegen/expansions/clears.hpp"
#include "codegen/expansions/grid.hpp"
#include "codegen/expansions/integers.hpp"
#include "codegen/expansions/lines.hpp"
#include "codegen/expansions/math/math.hpp"
#include "codegen/expansions/planes.hpp"
#include "codegen/expansions/small_floats.hpp"
#include "codegen/workarounds/control_flow.hpp"
#include "codegen/workarounds/count_from_zero.hpp"
#include "codegen/workarounds/division.hpp"
#include "codegen/workarounds/fma.hpp"
#include "codegen/workarounds/guards.hpp"
#include "codegen/workarounds/loops.hpp"
#include "codegen/workarounds/nesting.hpp"
#include "codegen/workarounds/padding.hpp"
#include "codegen/workarounds/rounding.hpp"
#include "codegen/workarounds/varying.hpp"
#include "codegen/workarounds/widen_indices.hpp"
#include "codegen/workarounds/zeros.hpp"
#include "ir/passes/branch_on_interior.hpp"
#include "ir/passes/eliminate_dead_code.hpp"
#include "ir/passes/expand_copies.hpp"
#include "ir/passes/expand_for_loops.hpp"
#include "ir/passes/expand_lane_accesses.hpp"
#include "ir/passes/expand_reports.hpp"
#include "ir/passes/fold_ranges.hpp"
#include "ir/passes/fuse_multiply_add.hpp"
#include "ir/passes/hoist_invariants.hpp"
#include "ir/passes/insert_bounds_checks.hpp"
#include "ir/passes/promote_locals.hpp"
#include "ir/passes/raise_loops.hpp"
#include "ir/passes/simplify.hpp"
#include "ir/passes/specialise_interior.hpp"
#include "ir/passes/unroll_loops.hpp"

namespace kiln::codegen {
namespace {

using ir::Function;
using ir::Op;

template <Function (*kPass)(const Function&)>
Function plain(const Function& function, const PassContext& /*context*/) {
  return kPass(function);
}

Function with_bounds_checks(const Function& function, const PassContext& context) {
  return insert_bounds_checks(function, context.options.specialisation.large_buffers);
}

Function interior_alone(const Function& function, const PassContext& /*context*/) {
  std::optional<ir::Interior> interior = specialise_interior(function);
  if (!interior) return function;
  return std::move(interior->kernel);
}

Function with_interior_branch(const Function& function, const PassContext& context) {
  std::optional<ir::InteriorBranch> branch = branch_on_interior(function, context.options.launch_finds_interior);
  if (!branch) return function;
  return std::move(branch->kernel);
}

Function without_matrices(const Function& function, const PassContext& context) {
  return expand_matrices(function, context.target.plane_dim, matrix_instructions(context.target, function.math));
}

Function without_planes(const Function& function, const PassContext& context) {
  const Target& target = context.target;
  const auto has = [&](Op op, ir::Type type) { return info(op).form == ir::Form::unary && target.supports(op, type); };
  const auto has_shuffle = [&](Op op, ir::Type type, std::optional<ir::Bits> amount) {
    return target.supports({.op = op, .type = type, .amount = amount});
  };
  return expand_planes(function, target.plane_dim,
                       {has, has_shuffle, target.features.shuffle_row_lanes, target.features.has_one_nan});
}

Function without_positions(const Function& function, const PassContext& context) {
  return expand_positions(function, context.positions);
}

Function without_small_floats(const Function& function, const PassContext& context) {
  return expand_small_floats(function, [&](Op op, ir::Scalar scalar) {
    return !context.target.workarounds.mixes_up_half_temporaries &&
           context.target.supports({op, {scalar}, function.math});
  });
}

Function without_integer_operations(const Function& function, const PassContext& context) {
  return expand_integer_operations(function, [&](Op op) { return context.target.supports(op, ir::kI32); });
}

Function without_math(const Function& function, const PassContext& context) {
  return expand_math(function,
                     [&](Op op, ir::Type type) { return context.target.supports({op, type, function.math}); });
}

Function without_bit_operations(const Function& function, const PassContext& context) {
  return expand_bit_operations(function, [&](Op op, ir::Type type) { return context.target.supports(op, type); });
}

// The buffer of `expand_reports` is past those that the launch describes, and only has integers added to it.
Function without_atomics(const Function& function, const PassContext& context) {
  const Target& target = context.target;
  const auto facts = facts_by_resource(function, context.options.specialisation);
  return expand_atomics(function, [&](const ir::Node& atomic) {
    const Op op = atomic.op;
    if (target.workarounds.loses_fine_grained_atomics && facts[atomic.resource()].fine_grained)
      return !atomic.type.is_float() &&
             (op == Op::atomic_add || op == Op::atomic_swap || op == Op::atomic_compare_swap);
    return target.supports({op, atomic.type, function.math, function[atomic.resource()].space == ir::Space::shared});
  });
}

// A GPU's compiler does best with one exit, and the CPU's vectoriser with a plain sum.
Function without_for_loops(const Function& function, const PassContext& context) {
  return expand_for_loops(
      function, context.target.features.runs_cubes_on_threads ? ir::Counting::flagged : ir::Counting::saturated);
}

Function without_fma(const Function& function, const PassContext& context) {
  return expand_fma(function, context.target.features.float64 && context.target.features.int64);
}

ir::Zeros zeros_to_hide(const Function& function, const Target& target) {
  return target.workarounds.drops_derived_zeros && function.math != Math::fast ? ir::Zeros::derivable
                                                                               : ir::Zeros::written;
}

Function with_hidden_zeros(const Function& function, const PassContext& context) {
  return hide_zeros(function, zeros_to_hide(function, context.target));
}

Function with_hidden_operands(const Function& function, const PassContext& context) {
  return hide_operands(function, zeros_to_hide(function, context.target));
}

Function with_hidden_strides(const Function& function, const PassContext& context) {
  return hide_strides(function, overlapping_buffers(function, context.options.specialisation));
}

Function with_hidden_starts(const Function& function, const PassContext& context) {
  return hide_uniform_starts(function, context.target.workarounds.mistakes_divergent_loops
                                           ? ir::Starts::in_divergent_code
                                           : ir::Starts::of_divergent_variables);
}

// A cube that keeps its rows needs no padding.
Function with_padding(const Function& function, const PassContext& context) {
  if (!context.positions.linear_units) return function;
  return (context.has_partial_plane ? ir::pad_last_plane : ir::pad_cube)(function, context.launched_units);
}

constexpr auto kSharedPasses = std::to_array<Pass>({
    // Optimisations, in ir/passes/.
    {"promote_locals", plain<ir::promote_locals>},
    {"simplify", plain<ir::simplify>},
    {"eliminate_dead_code", plain<ir::eliminate_dead_code>},
    {"eliminate_dead_values", plain<ir::eliminate_dead_values>},
    {"raise_loops", plain<ir::raise_loops>},
    {"unroll_loops", plain<ir::unroll_loops>},
    {"replicate_loop_bodies", plain<ir::replicate_loop_bodies>},
    {"insert_bounds_checks", with_bounds_checks, "expand_positions"},
    {"fold_ranges", plain<ir::fold_ranges>},
    {"hoist_invariants", plain<ir::hoist_invariants>},
    {"fuse_multiply_add", plain<ir::fuse_multiply_add>},
    {"specialise_interior", interior_alone, "expand_lane_accesses"},
    {"branch_on_interior", with_interior_branch, "expand_lane_accesses"},

    // Expansions.
    {"expand_copies", plain<ir::expand_copies>},
    {"expand_reports", plain<ir::expand_reports>, "expand_copies"},
    {"expand_matrices", without_matrices, "expand_reports"},
    {"expand_planes", without_planes, "expand_matrices"},
    {"widen_plane_barriers", plain<ir::widen_plane_barriers>},
    {"expand_positions", without_positions, "expand_planes"},
    {"split_grid", plain<ir::split_grid>},
    {"narrow_line_loads", plain<ir::narrow_line_loads>},
    {"expand_lane_accesses", plain<ir::expand_lane_accesses>, "insert_bounds_checks"},
    {"expand_small_floats", without_small_floats, "expand_lane_accesses"},
    {"expand_integer_operations", without_integer_operations},
    {"expand_math", without_math, "expand_small_floats"},
    {"expand_bit_operations", without_bit_operations, "expand_integer_operations"},
    {"expand_atomics", without_atomics, "expand_lane_accesses"},
    {"expand_clears", plain<ir::expand_clears>},
    {"expand_for_loops", without_for_loops},
    {"expand_undefined_arithmetic", plain<ir::expand_undefined_arithmetic>, "expand_small_floats", true},
    {"scalarise_lines", plain<ir::scalarise_lines>, "expand_undefined_arithmetic"},

    // Workarounds.
    {"count_from_zero", plain<ir::count_from_zero>},
    {"widen_indices", plain<ir::widen_indices>, "scalarise_lines"},
    {"clamp_guarded_loads", plain<ir::clamp_guarded_loads>, "expand_lane_accesses"},
    {"expand_long_clears", plain<ir::expand_long_clears>},
    {"expand_f64_rounding", plain<ir::expand_f64_rounding>},
    {"scale_divisors", plain<ir::scale_divisors>, "scalarise_lines"},
    {"expand_fma", without_fma, "scalarise_lines"},
    {"hide_zeros", with_hidden_zeros, "scalarise_lines"},
    {"hide_operands", with_hidden_operands, "scalarise_lines"},
    {"hide_masks", plain<ir::hide_masks>, "scalarise_lines"},
    {"hide_signed_integers", plain<ir::hide_signed_integers>, "scalarise_lines"},
    {"hide_shift_counts", plain<ir::hide_shift_counts>, "scalarise_lines"},
    {"hide_negations", plain<ir::hide_negations>, "scalarise_lines"},
    {"hide_shifted_products", plain<ir::hide_shifted_products>, "scalarise_lines"},
    {"hide_nans", plain<ir::hide_nans>, "scalarise_lines"},
    {"hide_floats_of_positions", plain<ir::hide_floats_of_positions>, "scalarise_lines"},
    {"hide_divergent_ends", plain<ir::hide_divergent_ends>},
    {"hide_uniform_starts", with_hidden_starts, "scalarise_lines"},
    {"hide_uniform_indices", plain<ir::hide_uniform_indices>, "scalarise_lines"},
    {"hide_uniform_operands", plain<ir::hide_uniform_operands>, "scalarise_lines"},
    {"hide_uniform_accesses", plain<ir::hide_uniform_accesses>, "expand_small_floats", true},
    {"hide_conditions", plain<ir::hide_conditions>, "expand_small_floats", true},
    {"hide_strides", with_hidden_strides, "expand_small_floats", true},
    {"mark_plane_branches", plain<ir::mark_plane_branches>, "expand_matrices"},
    {"pad_cube", with_padding, "scalarise_lines"},
    {"move_returns_out_of_loops", plain<ir::move_returns_out_of_loops>, "scalarise_lines"},
    {"flatten_branches", plain<ir::flatten_branches>, "move_returns_out_of_loops"},
    {"lengthen_trips", plain<ir::lengthen_trips>, "scalarise_lines"},
    {"merge_loop_results", plain<ir::merge_loop_results>, "scalarise_lines"},
    {"drop_nesting_unroll_hints", plain<ir::drop_nesting_unroll_hints>, "expand_for_loops"},
    {"report_cut_loops", plain<ir::report_cut_loops>, "move_returns_out_of_loops"},
});

// Whether the cube must be one row that fills the driver's vectors, which have this many `lanes`.
bool needs_padding(const Function& function, const Target& target, std::uint32_t lanes) {
  const Workarounds& faults = target.workarounds;
  const CubeDim cube = function.cube_dim;
  // The last two workarounds hide values behind `unit_pos`, which the driver could fold in a cube one unit wide.
  return (faults.runs_spare_lanes && has_spare_lanes_at_barriers(function, lanes)) ||
         spare_lanes_may_spend_trips(function, lanes, target.limits) || (faults.loads_in_idle_units && cube.x == 1) ||
         (faults.mishandles_uniform_operands && cube.units() == 1);
}

}  // namespace

PassContext::PassContext(const Function& function, const Target& chosen, const CompileOptions& given)
    : target(chosen), options(given), uses_planes(ir::uses_planes(function)) {
  using Planes = Lowering::Planes;
  const Lowering& lowering = target.back_end->lowering;
  const CubeDim cube = function.cube_dim;
  // Where a plane is only a part of a subgroup, kiln does not know the driver's vectors. None that needs padding has
  // more lanes than this.
  constexpr std::uint32_t kMostLanes = 16;
  const std::uint32_t lanes = lowering.planes == Planes::part_subgroups ? kMostLanes : target.plane_dim;
  const bool fills_subgroups = uses_planes && lowering.planes == Planes::full_subgroups;
  const bool is_padded = fills_subgroups || needs_padding(function, target, lanes);
  const bool has_rows_of_planes = uses_planes && lowering.planes != Planes::runs_of_units && target.plane_dim > 1;
  const bool is_one_row =
      is_padded || has_rows_of_planes || cube.y > target.limits.cube_y || cube.z > target.limits.cube_z;

  positions = lowering.positions != nullptr ? lowering.positions(function, target) : ir::PositionBasis{is_one_row};
  const std::uint32_t multiple = is_padded ? lanes : 1;
  launched_units = static_cast<std::uint32_t>((cube.units() + multiple - 1) / multiple * multiple);
  has_partial_plane = fills_subgroups && launched_units != cube.units();
}

std::vector<const Pass*> passes_of(const BackEnd& back_end) {
  std::vector<const Pass*> all;
  for (const auto table :
       {std::span<const Pass>(kSharedPasses), back_end.lowering.grid_passes, back_end.lowering.first_passes,
        back_end.lowering.memory_passes, back_end.lowering.loop_passes, back_end.lowering.last_passes}) {
    for (const Pass& pass : table) all.push_back(&pass);
  }
  return all;
}

const Pass& find_pass(std::string_view name, const BackEnd& back_end) {
  if (const auto* shared = std::ranges::find(kSharedPasses, name, &Pass::name); shared != kSharedPasses.end())
    return *shared;
  std::vector<std::string_view> names;
  for (const Pass* pass : passes_of(back_end)) {
    if (pass->name == name) return *pass;
    names.push_back(pass->name);
  }
  throw Error(
      fmt::format("the target {} has no pass {:?}; its passes are {}", back_end.name, name, fmt::join(names, ", ")));
}

Function run_passes(Function function, std::span<const std::string> names, const Target& target,
                    const ir::PassObserver& observer) {
  return support::isolated(function.nodes.size(), [&] {
    const CompileOptions options;
    const PassContext context(function, target, options);
    ir::Pipeline pipeline(std::move(function), observer);
    std::set<std::string_view> done;
    const auto run = [&](const auto& self, std::string_view name) -> void {
      const Pass& pass = find_pass(name, *target.back_end);
      if (!pass.follows.empty() && !done.contains(pass.follows)) self(self, pass.follows);
      if (pass.needs_plain_loops && contains(pipeline.function(), Op::for_)) self(self, "expand_for_loops");
      pipeline.run(pass.name, pass.run, context);
      done.insert(pass.name);
    };
    for (const std::string& name : names) run(run, name);
    // A pass that is run alone may meet what it never does in `legalise`.
    if (!ir::verifies_passes()) pipeline.verify_after(names.empty() ? "no pass" : names.back());
    return pipeline.take();
  });
}

std::vector<ir::MatrixInstruction> matrix_instructions(const Target& target, Math math) {
  if (target.back_end->matrix_instructions != nullptr) return target.back_end->matrix_instructions(target, math);
  std::vector<ir::MatrixInstruction> instructions;
  for (const MatrixShape& shape : target.features.matrix_shapes) instructions.push_back({shape});
  return instructions;
}

}  // namespace kiln::codegen
