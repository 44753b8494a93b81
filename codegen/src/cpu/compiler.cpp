#include <kiln/codegen/cpu_compiler.hpp>
#include <kiln/ir/analysis/cost.hpp>
#include <kiln/ir/expansions/planes.hpp>

#include <fmt/core.h>
#include <llvm/IR/Module.h>

#include "cpu/bit_selects.hpp"
#include "cpu/cube_flow.hpp"
#include "cpu/dispatch.hpp"
#include "cpu/lowering.hpp"
#include "cpu/wide_masks.hpp"

namespace kiln {
namespace codegen::cpu {
namespace {

std::optional<std::uint64_t> estimate_cube_cost(const ir::Function& function, const Tiling& tiling) {
  std::uint64_t cost = 0;
  bool has_loop = false;
  walk(function, [&](ir::Id, const ir::Node& node) {
    cost += ir::cost(function, node) * node.type.lanes;
    has_loop |= node.op == ir::Op::loop;
  });
  return has_loop ? std::nullopt : std::optional(cost * tiling.planes());
}

// The schedulers pull interleaved planes apart again, to save registers. Strength reduction, with the pass that
// prepares for it, takes a sixth of the compile time, and kernels are no faster for it on the whole.
constexpr auto kUnwantedPasses = std::to_array<std::string_view>(
    {"machine-scheduler", "postmisched", "post-RA-sched", "canon-freeze", "loop-reduce"});

// In LLVM's instructions. A second copy must not be what makes a kernel too large to optimise.
constexpr unsigned kMaxSizeWithInterior = 30'000;

void erase_contents(llvm::Module& module) {
  module.dropAllReferences();
  module.getFunctionList().clear();
  for (llvm::GlobalVariable& table : llvm::make_early_inc_range(module.globals())) {
    table.removeDeadConstantUsers();
    table.eraseFromParent();
  }
  for (llvm::NamedMDNode& notes : llvm::make_early_inc_range(module.named_metadata())) notes.eraseFromParent();
}

// Gives the bytes of scratch that the code needs.
std::uint64_t emit_kernel(const Lowered& lowered, const Setting& setting, llvm::Module& module,
                          const std::string& symbol) {
  std::uint64_t scratch_bytes = 0;
  const auto emit = [&](const ir::Function& function, Effort effort, const std::string& name) {
    const Plan plan(function, setting, effort);
    Frame frame(plan, module, name);
    emit_cubes(frame);
    scratch_bytes = std::max(scratch_bytes, frame.scratch_bytes());
    return &frame.function();
  };
  if (lowered.interior) {
    const Plan test(lowered.interior->test, setting, Effort::full);
    Frame entry(test, module, symbol);
    llvm::Function* interior = emit(lowered.interior->kernel, Effort::full, symbol + ".interior");
    emit_dispatch(entry, *interior, *emit(lowered.kernel, Effort::compact, symbol + ".edge"));
    if (module.getInstructionCount() <= kMaxSizeWithInterior) return scratch_bytes;
    erase_contents(module);
  }
  emit(lowered.kernel, Effort::full, symbol);
  return scratch_bytes;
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
  const cpu::Lowered lowered = cpu::lower(function, specialisation, *target_, tiling);
  const cpu::Setting setting{target_.get(), &specialisation, tiling, cpu::choose_traversal(lowered.kernel, tiling)};

  // The prefix keeps a kernel named `memset` from standing in for the C library's.
  const std::string symbol = "kiln_" + codegen::safe_name(function.name);
  codegen::Machine machine(target_->machine());
  llvm::LLVMContext context;
  llvm::Module module(symbol, context);
  machine.adopt(module);
  const std::uint64_t scratch_bytes = cpu::emit_kernel(lowered, setting, module, symbol);
  machine.optimise(module);
  if (target_->isa().has_mask_registers) {
    for (llvm::Function& part : module) cpu::fence_bit_selects(part);
  } else {
    for (llvm::Function& part : module) cpu::widen_masks(part, tiling.width);
    machine.run_passes(module, "adce");
  }

  std::string source = codegen::print_module(module);
  return {.name = function.name,
          .source = std::move(source),
          .repr = codegen::CpuObject{machine.emit_object(module, cpu::kUnwantedPasses),
                                     symbol,
                                     scratch_bytes,
                                     cpu::estimate_cube_cost(lowered.kernel, tiling),
                                     runs_here(),
                                     {function, specialisation}},
          .cube_dim = function.cube_dim,
          .shared_mem_bytes = lay_out_shared(function).bytes,
          .debug_info = DebugInfo{std::string(kLanguage), codegen::kernel_id(function, specialisation)}};
}

}  // namespace kiln
