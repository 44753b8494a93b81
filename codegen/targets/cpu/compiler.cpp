#include "codegen/targets/cpu/standalone.hpp"
#include "ir/analysis/cost.hpp"
#include "codegen/expansions/planes.hpp"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/Module.h>

#include "codegen/targets/cpu/emit/cube_flow.hpp"
#include "codegen/targets/cpu/emit/dispatch.hpp"
#include "codegen/targets/cpu/emit/long_code.hpp"
#include "codegen/targets/cpu/plan/lowering.hpp"
#include "codegen/targets/cpu/emit/miscompiles.hpp"
#include "codegen/targets/cpu/remarks.hpp"
#include "codegen/targets/cpu/emit/standalone_entry.hpp"
#include "codegen/targets/cpu/emit/wide_masks.hpp"
#include "codegen/emit/llvm/containment.hpp"
#include <fmt/ranges.h>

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
// prepares for it, takes a sixth of the compile time, and kernels are no faster for it on the whole. Compressing
// AVX-512's encodings can erase a mask that is still needed (llvm-project 198220).
constexpr auto kUnwantedPasses = std::to_array<std::string_view>(
    {"machine-scheduler", "postmisched", "post-RA-sched", "canon-freeze", "loop-reduce", "x86-compress-evex"});

// In LLVM's instructions. Above this, a second copy of the kernel is not worth the time to compile it.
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
    remark_on_plan(plan);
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

void optimise(Machine& machine, llvm::Module& module, const CpuTarget& target, const Tiling& tiling) {
  pin_masked_loads(module);
  split_long_functions(module);
  machine.optimise(module);
  cut_long_chains(module);
  fence_miscompiles(module, target.isa());
  if (target.isa().has_mask_registers) return;
  for (llvm::Function& part : module) widen_masks(part, tiling.width);
  machine.run_passes(module, "adce");
}

// A kernel as LLVM IR that is ready for instruction selection.
struct Translation {
  Machine& machine;
  llvm::Module& module;
  std::string symbol;
  std::uint64_t scratch_bytes = 0;
  std::optional<std::uint64_t> cube_cost;
};

// The translation lasts only for the call of `finish`.
void translate(const ir::Function& function, const Specialisation& specialisation, const CpuTarget& target,
               Transcript* transcript, const std::function<void(const Translation&)>& finish) {
  support::isolated(function.nodes.size(), [&] {
    check_cube_limit(function, kCpuMaxCubeUnits, "the CPU");
    check_shared_limit(function, kCpuMaxSharedBytes, "the CPU");
    const Tiling tiling = choose_tiling(function.cube_dim, target.plane_dim(), uses_planes(function));
    const Lowered lowered = lower(function, specialisation, target, tiling, transcript);
    const Setting setting{&target, &specialisation, tiling, choose_traversal(lowered.kernel, tiling), transcript};
    // The prefix keeps a kernel named `memset` from standing in for the C library's.
    const std::string symbol = "kiln_" + safe_name(function.name);
    Machine::with_module(target.machine(), symbol, lowered.kernel.nodes.size(),
                         [&](Machine& machine, llvm::Module& module) {
                           const std::uint64_t scratch_bytes = emit_kernel(lowered, setting, module, symbol);
                           optimise(machine, module, target, tiling);
                           finish({machine, module, symbol, scratch_bytes, estimate_cube_cost(lowered.kernel, tiling)});
                         });
  });
}

// As text that can stand in one file with other kernels' and with a C++ compiler's own.
std::string embeddable_assembly(const Translation& made) {
  made.module.getFunction(made.symbol)->setVisibility(llvm::GlobalValue::HiddenVisibility);
  const std::string assembly = made.machine.emit_assembly(made.module, kUnwantedPasses, Machine::Reader::assembler);
  llvm::SmallVector<llvm::StringRef> parts;
  llvm::StringRef(assembly).split(parts, ".L");
  // Local labels must differ from any other function's, and what follows must find its section as it left it.
  const std::string text = llvm::join(parts, ".L" + made.symbol + ".");
  llvm::StringRef code = text;
  code = code.drop_front(code.find('\n', code.find("\t.file\t")) + 1);
  return fmt::format("\t.pushsection\t.text\n{}\t.popsection\n", code.str());
}

std::vector<std::string_view> optimisations_in(const llvm::Module& module) {
  std::vector<std::string_view> names;
  if (const llvm::NamedMDNode* applied = module.getNamedMetadata("kiln.applied")) {
    for (const llvm::MDNode* note : applied->operands())
      names.push_back(llvm::cast<llvm::MDString>(note->getOperand(0))->getString());
  }
  return names;
}

}  // namespace
}  // namespace codegen::cpu

CpuCompiler::CpuCompiler(const Options& options)
    : target_(codegen::using_llvm(0, [&] { return std::make_shared<const codegen::CpuTarget>(options); })) {}

const std::string& CpuCompiler::arch() const { return target_->machine().cpu; }
std::string_view CpuCompiler::instruction_set() const { return target_->isa().name; }
std::uint32_t CpuCompiler::plane_dim() const { return target_->plane_dim(); }
bool CpuCompiler::runs_here() const { return target_->runs_here(); }

std::string CpuCompiler::identity() const {
  const codegen::MachineName& machine = target_->machine();
  return fmt::format("{} {} {} {} {} {}", codegen::llvm_identity(), machine.triple, machine.cpu, machine.features,
                     plane_dim(), target_->source_lines());
}

CompiledKernel<CpuCompiler> CpuCompiler::compile(const ir::Function& function,
                                                 const Specialisation& specialisation) const {
  namespace cpu = codegen::cpu;
  CompiledKernel<CpuCompiler> compiled;
  cpu::translate(function, specialisation, *target_, nullptr, [&](const cpu::Translation& made) {
    std::string source = codegen::print_module(made.module);
    const std::string object = made.machine.emit_object(made.module, cpu::kUnwantedPasses);
    compiled = {.name = function.name,
                .source = std::move(source),
                .repr = codegen::CpuObject{{object.begin(), object.end()},
                                           made.symbol,
                                           made.scratch_bytes,
                                           made.cube_cost,
                                           runs_here(),
                                           {function, specialisation},
                                           made.machine.frame_bytes()},
                .cube_dim = function.cube_dim,
                .shared_mem_bytes = lay_out_shared(function).bytes,
                .debug_info = DebugInfo{std::string(kLanguage), codegen::kernel_id(function, specialisation)}};
  });
  return compiled;
}

codegen::StandaloneKernel codegen::compile_standalone(const CpuCompiler::Options& options, const ir::Function& function,
                                                      const Specialisation& specialisation,
                                                      StandaloneKernel::Form form) {
  StandaloneKernel kernel;
  cpu::translate(function, specialisation, CpuTarget(options), nullptr, [&](const cpu::Translation& made) {
    cpu::add_standalone_entry(made.module, made.symbol);
    kernel = {.code = form == StandaloneKernel::Form::object
                          ? made.machine.emit_object(made.module, cpu::kUnwantedPasses)
                          : cpu::embeddable_assembly(made),
              .symbol = made.symbol,
              .scratch_bytes = made.scratch_bytes,
              .cube_cost = made.cube_cost};
    if (const std::uint64_t stack_bytes = own_stack_bytes(made.machine.frame_bytes()); stack_bytes != 0) {
      kernel.scratch_bytes = llvm::alignTo(kernel.scratch_bytes + stack_bytes, kCpuScratchAlignment);
      kernel.stack_offset = kernel.scratch_bytes;
    }
  });
  return kernel;
}

void codegen::explain_for_cpu(CpuCompiler::Options options, const Specialisation& specialisation,
                              Transcript& transcript) {
  options.source_lines = true;
  const CpuTarget target(options);
  transcript.processor = fmt::format("{}, {}", target.machine().cpu, target.isa().name);
  cpu::translate(transcript.prepared(), specialisation, target, &transcript, [&](const cpu::Translation& made) {
    add_llvm_ir(made.module, transcript);
    const std::vector<std::string_view> applied = cpu::optimisations_in(made.module);
    const std::string assembly = made.machine.emit_assembly(made.module, cpu::kUnwantedPasses);
    transcript.code.push_back({"Assembly", "asm", read_listing(assembly, Marks::assembly)});
    cpu::count_resources(assembly, made.symbol, target.isa(), transcript);
    transcript.resources.push_back(
        {"shared memory", fmt::format("{} bytes", lay_out_shared(transcript.prepared()).bytes)});
    transcript.resources.push_back({"scratch", fmt::format("{} bytes for each thread", made.scratch_bytes)});
    if (!applied.empty())
      transcript.resources.push_back({"optimisations", fmt::format("{}", fmt::join(applied, ", "))});
  });
}

}  // namespace kiln
