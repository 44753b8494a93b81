#include "codegen/targets/cpu/plan/lowering.hpp"

#include "codegen/expansions/arithmetic.hpp"
#include "codegen/expansions/integers.hpp"
#include "codegen/expansions/math/math.hpp"
#include "ir/passes/matrices/expand_matrices.hpp"
#include "codegen/expansions/planes.hpp"
#include "codegen/expansions/positions.hpp"
#include "ir/passes/expand_reports.hpp"
#include "codegen/expansions/small_floats.hpp"
#include "ir/passes/eliminate_dead_code.hpp"
#include "ir/passes/fuse_multiply_add.hpp"
#include "ir/passes/hoist_invariants.hpp"
#include "ir/passes/simplify.hpp"
#include "ir/passes/unroll_loops.hpp"
#include "ir/pipeline.hpp"

#include "codegen/targets/cpu/plan/cube_level.hpp"
#include "codegen/targets/cpu/plan/serial_loops.hpp"
#include "codegen/emit/llvm/arithmetic.hpp"

namespace kiln::codegen::cpu {
namespace {

ir::Function finish_kernel(ir::Pipeline pipeline, const CpuTarget& target, const Tiling& tiling,
                           Transcript* transcript) {
  pipeline.run("replicate_loop_bodies", ir::replicate_loop_bodies);
  pipeline.run("expand_small_floats", ir::expand_small_floats, [&](ir::Op op, ir::Scalar scalar) {
    return op == ir::Op::cast && scalar == ir::Scalar::f16 && target.isa().converts_f16;
  });
  pipeline.run("expand_integer_operations", ir::expand_integer_operations, &is_llvm_saturation);
  pipeline.run("expand_f32_math", ir::expand_f32_math, ir::OpFilter{});
  pipeline.run("expand_f64_math", ir::expand_f64_math, ir::OpFilter{});
  pipeline.run("expand_undefined_arithmetic", ir::expand_undefined_arithmetic);
  pipeline.run("hoist_invariants", ir::hoist_invariants);
  tidy(pipeline);
  pipeline.run("serialise_loops", serialise_loops, tiling, transcript);
  pipeline.run("sink_tails", sink_tails);
  return pipeline.take();
}

// Nothing reads the array that the answer is in, so `tidy` would sweep all of it away.
ir::Function finish_test(ir::Pipeline pipeline) {
  const auto sweep = [&] {
    pipeline.run("simplify", ir::simplify);
    pipeline.run("eliminate_dead_values", ir::eliminate_dead_values);
  };
  sweep();
  pipeline.run("expand_integer_operations", ir::expand_integer_operations, &is_llvm_saturation);
  pipeline.run("expand_undefined_arithmetic", ir::expand_undefined_arithmetic);
  sweep();
  return pipeline.take();
}

}  // namespace

Lowered lower(const ir::Function& function, const Specialisation& specialisation, const CpuTarget& target,
              const Tiling& tiling, Transcript* transcript) {
  ir::Pipeline pipeline(function, watch(transcript, function));
  pipeline.run("expand_reports", ir::expand_reports);
  pipeline.run("expand_matrices", ir::expand_matrices, tiling.width, std::span<const ir::MatrixInstruction>{});
  pipeline.run("expand_planes", ir::expand_planes, tiling.width, ir::PlaneSupport{});
  pipeline.run("expand_positions", ir::expand_positions,
               ir::PositionBasis{.linear_units = tiling.linear, .linear_cubes = true});
  optimise(pipeline, specialisation.large_buffers);
  // Before the copy is made, so that both round alike.
  if (target.isa().has_fma) pipeline.run("fuse_multiply_add", ir::fuse_multiply_add);

  std::optional<ir::Interior> interior = specialise_interior(pipeline.function());
  if (!interior) return {finish_kernel(std::move(pipeline), target, tiling, transcript)};

  ir::PassObserver of_interior = watch(transcript, pipeline.function(), "interior");
  ir::PassObserver of_edge = watch(transcript, pipeline.function(), "edge");
  ir::Function edge = finish_kernel(ir::Pipeline(pipeline.take(), std::move(of_edge)), target, tiling, transcript);
  if (of_interior) of_interior("specialise_interior", interior->kernel);
  ir::Pipeline inner(std::move(interior->kernel), std::move(of_interior));
  tidy(inner);
  interior->kernel = finish_kernel(std::move(inner), target, tiling, transcript);
  interior->test = finish_test(ir::Pipeline(std::move(interior->test)));
  return {std::move(edge), std::move(interior)};
}

}  // namespace kiln::codegen::cpu
