#include <kiln/codegen/cpu_compiler.hpp>
#include <kiln/ir/analysis/cost.hpp>
#include <kiln/ir/expansions/arithmetic.hpp>
#include <kiln/ir/expansions/integers.hpp>
#include <kiln/ir/expansions/math.hpp>
#include <kiln/ir/expansions/matrices.hpp>
#include <kiln/ir/expansions/planes.hpp>
#include <kiln/ir/expansions/positions.hpp>
#include <kiln/ir/expansions/reports.hpp>
#include <kiln/ir/expansions/small_floats.hpp>
#include <kiln/ir/passes/fuse_multiply_add.hpp>
#include <kiln/ir/passes/hoist_invariants.hpp>
#include <kiln/ir/passes/unroll_loops.hpp>
#include <kiln/ir/pipeline.hpp>

#include <fmt/core.h>
#include <llvm/IR/Module.h>

#include "cpu/bit_selects.hpp"
#include "cpu/cube_flow.hpp"
#include "cpu/cube_level.hpp"
#include "cpu/serial_loops.hpp"
#include "cpu/wide_masks.hpp"

namespace kiln {
namespace codegen::cpu {
namespace {

ir::Function lower(const ir::Function& function, const Specialisation& specialisation, const CpuTarget& target,
                   const Tiling& tiling) {
  ir::Pipeline pipeline(function);
  pipeline.run("expand_reports", ir::expand_reports);
  pipeline.run("expand_matrices", ir::expand_matrices, tiling.width, std::span<const ir::MatrixInstruction>{});
  pipeline.run("expand_planes", ir::expand_planes, tiling.width, ir::PlaneSupport{});
  pipeline.run("expand_positions", ir::expand_positions,
               ir::PositionBasis{.linear_units = tiling.linear, .linear_cubes = true});
  optimise(pipeline, specialisation.large_buffers);
  if (target.isa().has_fma) pipeline.run("fuse_multiply_add", ir::fuse_multiply_add);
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
  pipeline.run("serialise_loops", serialise_loops, tiling);
  pipeline.run("sink_tails", sink_tails);
  return pipeline.take();
}

std::optional<std::uint64_t> estimate_cube_cost(const Plan& plan) {
  std::uint64_t cost = 0;
  bool has_loop = false;
  walk(plan.function, [&](ir::Id, const ir::Node& node) {
    cost += ir::cost(plan.function, node) * node.type.lanes;
    has_loop |= node.op == ir::Op::loop;
  });
  return has_loop ? std::nullopt : std::optional(cost * plan.tiling.planes());
}

}  // namespace
}  // namespace codegen::cpu

CpuCompiler::CpuCompiler(const Options& options) : target_(std::make_shared<const codegen::CpuTarget>(options)) {}

const std::string& CpuCompiler::arch() const { return target_->machine().cpu; }
std::string_view CpuCompiler::instruction_set() const { return target_->isa().name; }
std::uint32_t CpuCompiler::plane_dim() const { return target_->plane_dim(); }
bool CpuCompiler::runs_here() const { return target_->runs_here(); }

std::string CpuCompiler::identity() const {
  const codegen::MachineName& machine = target_->machine();
  return fmt::format("{} {} {} {} {}", codegen::llvm_identity(), machine.triple, machine.cpu, machine.features,
                     plane_dim());
}

CompiledKernel<CpuCompiler> CpuCompiler::compile(const ir::Function& function,
                                                 const Specialisation& specialisation) const {
  namespace cpu = codegen::cpu;
  codegen::check_cube_limit(function, codegen::kCpuMaxCubeUnits, "the CPU");
  check_shared_limit(function, codegen::kCpuMaxSharedBytes, "the CPU");
  const cpu::Tiling tiling = cpu::choose_tiling(function.cube_dim, plane_dim(), uses_planes(function));
  const ir::Function lowered = cpu::lower(function, specialisation, *target_, tiling);
  const cpu::Plan plan(lowered, tiling, *target_);

  // The prefix keeps a kernel named `memset` from standing in for the C library's.
  const std::string symbol = "kiln_" + codegen::safe_name(function.name);
  codegen::Machine machine(target_->machine());
  llvm::LLVMContext context;
  llvm::Module module(symbol, context);
  machine.adopt(module);
  cpu::Frame frame(plan, module, symbol);
  cpu::emit_cubes(frame);
  machine.optimise(module);
  if (target_->isa().has_mask_registers) {
    cpu::fence_bit_selects(*module.getFunction(symbol));
  } else {
    cpu::widen_masks(*module.getFunction(symbol), tiling.width);
    machine.run_passes(module, "adce");
  }

  std::string source = codegen::print_module(module);
  return {.name = function.name,
          .source = std::move(source),
          .repr = codegen::CpuObject{machine.emit_object(module),
                                     symbol,
                                     frame.scratch_bytes(),
                                     cpu::estimate_cube_cost(plan),
                                     runs_here(),
                                     {function, specialisation}},
          .cube_dim = function.cube_dim,
          .shared_mem_bytes = lay_out_shared(function).bytes,
          .debug_info = DebugInfo{std::string(kLanguage), codegen::kernel_id(function, specialisation)}};
}

}  // namespace kiln
