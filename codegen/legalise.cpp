#include "codegen/legalise.hpp"

#include <fmt/format.h>

#include "codegen/explain/emulation.hpp"
#include "codegen/explain/remarks.hpp"
#include "codegen/passes.hpp"
#include "codegen/refusals.hpp"
#include "codegen/workarounds/control_flow.hpp"
#include "ir/passes/specialise_interior.hpp"

namespace kiln::codegen {
namespace {

using ir::Op;
using ir::Pipeline;

// What `Target::supports` is asked about a node.
Operation operation_of(const ir::Function& function, const ir::Node& node) {
  Operation operation{node.op, node.type, function.math};
  if (is_elementwise(node.op) && function[node.operands.back()].type.is_small_float())
    operation.type = function[node.operands.back()].type;
  if (is_atomic(node.op)) operation.is_in_shared_memory = function[node.resource()].space == ir::Space::shared;
  if (info(node.op).form == ir::Form::shuffle) operation.amount = function.constant(node.operands[1]);
  return operation;
}

class Legaliser {
 public:
  Legaliser(const ir::Function& function, const Target& target, const CompileOptions& options)
      : function_(function),
        target_(target),
        lowering_(target.back_end->lowering),
        faults_(target.workarounds),
        transcript_(options.transcript),
        context_(function, target, options) {}

  Legalised run() && {
    Pipeline pipeline(function_, watch(transcript_, function_));
    expand_cooperation(pipeline);
    optimise(pipeline, context_.options.specialisation.large_buffers, lowering_.invariants);
    // Here an error can still name the operation that the kernel's author wrote.
    check_features(pipeline.function(), target_);
    remark_on_memory(pipeline.function());
    // Products are fused before the interior's copy is made, so that both copies round alike.
    run(pipeline, "fuse_multiply_add", target_.features.fuses_fma && !faults_.rounds_fma_twice);
    for (const Pass& pass : lowering_.grid_passes) run(pipeline, pass.name);

    if (lowering_.interior == Lowering::Interior::by_dispatch) {
      finish_with_dispatch(std::move(pipeline));
    } else {
      add_interior_branch(pipeline);
      result_.kernel = finish(std::move(pipeline));
      if (transcript_ != nullptr) remark_on_slow_operations(result_.kernel, *transcript_);
    }
    return std::move(result_);
  }

 private:
  enum class Copy : std::uint8_t { usual, edge };

  void run(Pipeline& pipeline, std::string_view name, bool is_wanted = true) const {
    if (is_wanted) pipeline.run(name, find_pass(name, *target_.back_end).run, context_);
  }

  // Expands what units do together, and their positions. This comes first, so that the optimiser sees the result.
  void expand_cooperation(Pipeline& pipeline) const {
    run(pipeline, "expand_reports");
    if (context_.uses_planes) {
      run(pipeline, "expand_matrices");
      run(pipeline, "mark_plane_branches", context_.has_partial_plane);
      run(pipeline, "expand_planes");
      run(pipeline, "widen_plane_barriers", target_.features.plane_barrier == Features::PlaneBarrier::absent);
    }
    run(pipeline, "expand_positions");
  }

  // The CPU's remarks come from its plan instead.
  void remark_on_memory(const ir::Function& function) const {
    if (target_.features.runs_cubes_on_threads) return;
    // Memory is fetched for a whole subgroup, however small the planes are that it is cut into.
    constexpr std::uint32_t kUsualSubgroup = 32;
    const bool is_cut = lowering_.planes == Lowering::Planes::part_subgroups && !context_.uses_planes;
    remark_on_gpu_kernel(function, {is_cut ? kUsualSubgroup : target_.plane_dim, target_.features.segment_bytes},
                         transcript_);
  }

  // The box of interior cubes takes parameters of its own, so it needs room among the arguments.
  [[nodiscard]] bool launch_can_find_interior(const ir::Function& function) const {
    constexpr std::uint32_t kMostBoxBytes = 28;  // With padding.
    const bool large_buffers = context_.options.specialisation.large_buffers;
    return context_.options.launch_finds_interior &&
           lay_out_arguments(function, Packing::signature, large_buffers).bytes + kMostBoxBytes <=
               target_.limits.argument_bytes;
  }

  void add_interior_branch(Pipeline& pipeline) {
    std::optional<ir::InteriorBranch> branch;
    if (lowering_.interior == Lowering::Interior::by_branch && function_.bounds == Bounds::checked)
      branch = branch_on_interior(pipeline.function(), launch_can_find_interior(pipeline.function()));
    if (!branch) {
      remark_on_guards(pipeline.function(), transcript_);
      return;
    }
    const auto tidied_interior = [&] {
      Pipeline interior(std::move(branch->interior));
      tidy(interior);
      return interior;
    };
    // A transcript leaves out the second entry point, since it only repeats the first one's code without the checks.
    if (transcript_ != nullptr) {
      remark_on_guards(tidied_interior().function(), transcript_);
    } else if (branch->box_may_be_whole_grid()) {
      result_.interior = finish(tidied_interior());
    }
    pipeline.run("branch_on_interior", [&](const ir::Function&) { return std::move(branch->kernel); });
    tidy(pipeline);
    result_.interior_box = std::move(branch->box);
  }

  void finish_with_dispatch(Pipeline pipeline) {
    std::optional<ir::Interior> interior = specialise_interior(pipeline.function());
    if (!interior) {
      result_.kernel = finish(std::move(pipeline));
      return;
    }
    ir::PassObserver of_interior = watch(transcript_, pipeline.function(), "interior");
    ir::PassObserver of_edge = watch(transcript_, pipeline.function(), "edge");
    result_.kernel = finish(Pipeline(pipeline.take(), std::move(of_edge)), Copy::edge);
    if (of_interior) of_interior("specialise_interior", interior->kernel);
    Pipeline inner(std::move(interior->kernel), std::move(of_interior));
    tidy(inner);
    result_.interior = finish(std::move(inner));

    // Nothing reads the array that holds the test's answer, so `tidy` would sweep all of it away.
    Pipeline test(std::move(interior->test));
    for (const char* name : {"simplify", "eliminate_dead_values", "expand_integer_operations",
                             "expand_undefined_arithmetic", "simplify", "eliminate_dead_values"})
      run(test, name);
    result_.interior_test = test.take();
  }

  // Takes one copy of the kernel the rest of the way.
  ir::Function finish(Pipeline pipeline, Copy copy = Copy::usual) {
    // The guards that the back end's own passes add are not checks of the author's accesses.
    if (lowering_.interior == Lowering::Interior::by_dispatch && copy != Copy::edge)
      remark_on_guards(pipeline.function(), transcript_);
    for (const Pass& pass : lowering_.first_passes) run(pipeline, pass.name, !pass.skips_edge || copy != Copy::edge);
    expand_operations(pipeline);
    if (faults_.mistakes_merged_values) {
      run(pipeline, "hide_uniform_accesses");
      run(pipeline, "hide_conditions");
    }
    run(pipeline, "hide_strides", faults_.merges_strided_accesses);
    run(pipeline, "scalarise_lines", !lowering_.computes_on_lines);
    protect_floats(pipeline);
    protect_from_vectoriser(pipeline);
    result_.cut_loop_errors = limit_control_flow(pipeline, target_);
    run(pipeline, "pad_cube", context_.positions.linear_units && lowering_.positions == nullptr);
    for (const Pass& pass : lowering_.memory_passes) run(pipeline, pass.name);
    // These come after all expansions, since those make such patterns too.
    run(pipeline, "hide_masks", faults_.miscompiles_bit_merges);
    run(pipeline, "hide_shifted_products", faults_.loses_sign_of_products);
    run(pipeline, "hide_signed_integers", faults_.misfolds_signed_integers);
    // A GPU's own compiler hoists what the expansions have added. On the CPU, kiln's plan depends on it.
    run(pipeline, "hoist_invariants", target_.features.runs_cubes_on_threads);
    tidy(pipeline);
    // These need to see what is left after the last folding.
    run(pipeline, "hide_shift_counts", faults_.misfolds_wide_shifts);
    run(pipeline, "hide_uniform_indices", faults_.loads_in_idle_units);
    run(pipeline, "hide_uniform_operands", faults_.mishandles_uniform_operands);
    for (const Pass& pass : lowering_.loop_passes) run(pipeline, pass.name);
    run(pipeline, "expand_for_loops", !lowering_.loop_passes.empty());
    for (const Pass& pass : lowering_.last_passes) run(pipeline, pass.name);
    check(pipeline.function());
    return pipeline.take();
  }

  // Each expansion may use the operations of those that follow it.
  void expand_operations(Pipeline& pipeline) const {
    run(pipeline, "replicate_loop_bodies", !lowering_.unrolls);
    run(pipeline, "expand_long_clears", faults_.compiles_long_clears_slowly);
    run(pipeline, "expand_small_floats");
    run(pipeline, "expand_integer_operations");
    run(pipeline, "expand_math");
    run(pipeline, "expand_f64_rounding", faults_.misrounds_f64);
    run(pipeline, "expand_bit_operations");
    run(pipeline, "expand_atomics");
    run(pipeline, "clamp_guarded_loads", faults_.waits_at_branches);
    run(pipeline, "expand_clears", !target_.supports(Op::clear, ir::kNone));
    run(pipeline, "hide_divergent_ends", faults_.needs_vectoriser_for_planes && context_.uses_planes);
    run(pipeline, "count_from_zero", faults_.gathers_from_divergent_counters);
    run(pipeline, "expand_for_loops", lowering_.loop_passes.empty());
    run(pipeline, "expand_undefined_arithmetic");
  }

  // For the optimisers of graphics drivers, which do not keep to IEEE 754.
  void protect_floats(Pipeline& pipeline) const {
    if (function_.math != Math::fast) {
      run(pipeline, "scale_divisors", faults_.divides_by_reciprocal);
      run(pipeline, "hide_zeros", faults_.drops_constant_zeros && !faults_.reassociates);
      run(pipeline, "expand_fma", faults_.rounds_fma_twice);
    }
    if (!faults_.reassociates) return;
    run(pipeline, "simplify");       // What is hidden can no longer be folded.
    run(pipeline, "hide_operands");  // The math expansions need their order even in `Math::fast`.
  }

  // For a driver that runs a GPU's kernel on a CPU, by vectorising across its units.
  void protect_from_vectoriser(Pipeline& pipeline) const {
    if (faults_.mistakes_merged_values || faults_.mistakes_divergent_loops) {
      run(pipeline, "hide_uniform_starts");
      run(pipeline, "hide_floats_of_positions", faults_.crashes_on_recomputed_floats);
      // These passes hide values behind the unit's position. In a cube of one unit they read it along x, which needs no
      // expansion. That would fold it to 0 and uncover the values, and a driver may vectorise even such a cube.
      run(pipeline, "expand_positions", function_.cube_dim.units() > 1);
    }
    run(pipeline, "widen_indices",
        faults_.gathers_from_narrow_indices && !context_.options.specialisation.large_buffers);
    run(pipeline, "hide_negations", faults_.misfolds_negations);
    run(pipeline, "hide_nans", faults_.misfolds_constant_nans);
  }

  void check(const ir::Function& function) const {
    check_nesting(function, target_);
    check_features(function, target_);
    check_local_limits(function, target_);
    walk(function, [&](ir::Id, const ir::Node& node) {
      const Operation operation = operation_of(function, node);
      if (target_.supports(operation)) return;
      support::internal_error(fmt::format("no expansion has removed {} of {}, which {} lacks", info(node.op).name,
                                          to_string(operation.type), target_.name));
    });
  }

  const ir::Function& function_;
  const Target& target_;
  const Lowering& lowering_;
  const Workarounds& faults_;
  Transcript* transcript_;
  PassContext context_;
  Legalised result_;
};

}  // namespace

Legalised legalise(const ir::Function& function, const Target& target, const CompileOptions& options) {
  check_cube_limits(function, target);
  return Legaliser(function, target, options).run();
}

}  // namespace kiln::codegen
