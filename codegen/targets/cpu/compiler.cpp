#include "codegen/targets/cpu/compiler.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/Module.h>

#include "codegen/emit/llvm/containment.hpp"
#include "codegen/emit/llvm/versions.hpp"
#include "codegen/expansions/planes.hpp"
#include "codegen/explain/transcript.hpp"
#include "codegen/legalise.hpp"
#include "codegen/targets/cpu/emit/cube_flow.hpp"
#include "codegen/targets/cpu/emit/dispatch.hpp"
#include "codegen/targets/cpu/emit/long_code.hpp"
#include "codegen/targets/cpu/emit/miscompiles.hpp"
#include "codegen/targets/cpu/emit/private_copies.hpp"
#include "codegen/targets/cpu/emit/standalone_entry.hpp"
#include "codegen/targets/cpu/emit/wide_masks.hpp"
#include "codegen/targets/cpu/passes/passes.hpp"
#include "codegen/targets/cpu/plan/cube_cost.hpp"
#include "codegen/targets/cpu/remarks.hpp"
#include "codegen/targets/cpu/standalone.hpp"

namespace kiln {
namespace codegen::cpu {
namespace {

// The schedulers pull interleaved planes apart again, to save registers. Strength reduction, with the pass that
// prepares for it, takes a sixth of the compile time, and kernels are no faster for it on the whole. Compressing
// AVX-512's encodings can erase a mask that is still needed (llvm-project 198220).
constexpr auto kUnwantedPasses = std::to_array<std::string_view>(
    {"machine-scheduler", "postmisched", "post-RA-sched", "canon-freeze", "loop-reduce", "x86-compress-evex"});

// The last of those exists only in an LLVM that was built with x86.
LlvmMachine::PassNames unwanted_passes(const llvm::Module& module) {
  return std::span(kUnwantedPasses).first(kUnwantedPasses.size() - (llvm_versions::triple_of(module).isX86() ? 0 : 1));
}

// In LLVM's instructions. Above this, a second copy of the kernel is not worth the time to compile it.
constexpr unsigned kMaxSizeWithInterior = 30'000;

// The room for private copies in a kernel that runs without kiln, whose scratch has a fixed size.
constexpr std::uint32_t kStandaloneRoom = (64 << 10) + kCpuCopyPadding;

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
std::uint64_t emit_copies(const Legalised& lowered, const Setting& setting, llvm::Module& module,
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
    const Plan test(*lowered.interior_test, setting, Effort::full);
    Frame entry(test, module, symbol);
    llvm::Function* interior = emit(*lowered.interior, Effort::full, symbol + ".interior");
    emit_dispatch(entry, *interior, *emit(lowered.kernel, Effort::compact, symbol + ".edge"));
    if (module.getInstructionCount() <= kMaxSizeWithInterior) return scratch_bytes;
    erase_contents(module);
  }
  emit(lowered.kernel, Effort::full, symbol);
  return scratch_bytes;
}

std::uint64_t emit_kernel(const Legalised& lowered, const Setting& setting, llvm::Module& module,
                          const std::string& symbol) {
  const std::uint64_t scratch_bytes = emit_copies(lowered, setting, module, symbol);
  if (setting.tallies.entries.empty()) return scratch_bytes;
  llvm::Function* cubes = module.getFunction(symbol);
  cubes->setName(symbol + ".tallied");
  const Plan plan(lowered.kernel, setting, Effort::compact);
  Frame entry(plan, module, symbol);
  return scratch_bytes + emit_private_copies(entry, *cubes);
}

void optimise(LlvmMachine& machine, llvm::Module& module, const Processor& target, const Tiling& tiling) {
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
  LlvmMachine& machine;
  llvm::Module& module;
  std::string symbol;
  std::uint64_t scratch_bytes = 0;
  std::optional<std::uint64_t> cube_cost;
  std::vector<CpuObject::Tally> tallies;
};

std::vector<CpuObject::Tally> describe(const Tallies& tallies, const ir::Function& function) {
  std::vector<CpuObject::Tally> described;
  for (const Tallies::Entry& tally : tallies.entries)
    described.push_back({tally.argument + 1, function[tally.buffer].type.bytes(), tallies.elements_per_cube});
  return described;
}

// The translation lasts only for the call of `finish`.
void translate(const ir::Function& function, const Processor& target, const CompileOptions& options,
               const std::function<void(const Translation&)>& finish) {
  support::isolated(function.nodes.size(), [&] {
    const Legalised lowered = legalise(function, target.target(), options);
    const Tiling tiling = choose_tiling(function.cube_dim, target.plane_dim(), uses_planes(function));
    const Setting setting{&target, &options, tiling, choose_traversal(lowered.kernel, tiling), Tallies(lowered.kernel)};
    // The prefix keeps a kernel named `memset` from standing in for the C library's.
    const std::string symbol = "kiln_" + safe_name(function.name);
    LlvmMachine::with_module(
        target.machine(), symbol, lowered.kernel.nodes.size(), [&](LlvmMachine& machine, llvm::Module& module) {
          const std::uint64_t scratch_bytes = emit_kernel(lowered, setting, module, symbol);
          optimise(machine, module, target, tiling);
          finish({machine, module, symbol, scratch_bytes, estimate_cube_cost(lowered.kernel, tiling),
                  describe(setting.tallies, lowered.kernel)});
        });
  });
}

// As text that can stand in one file with other kernels' and with a C++ compiler's own.
std::string embeddable_assembly(const Translation& made) {
  made.module.getFunction(made.symbol)->setVisibility(llvm::GlobalValue::HiddenVisibility);
  const std::string assembly =
      made.machine.emit_assembly(made.module, unwanted_passes(made.module), LlvmMachine::Reader::assembler);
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

// The registry holds only the target, so the processor is looked up again.
Processor processor_of(const Target& target) { return Processor({target.arch, target.plane_dim}); }

// LLVM has every other operation for every processor, but its math functions would call the C library lane by lane.
bool supports(const Target& target, const Operation& operation) {
  const ir::Op op = operation.op;
  if (info(op).effect == ir::Effect::plane || is_math_function(op)) return false;
  if (operation.type.is_small_float())
    return op == ir::Op::cast && operation.type.scalar == ir::Scalar::f16 && target.features.float16;
  return op != ir::Op::saturating_mul;
}

ir::PositionBasis positions(const ir::Function& function, const Target& target) {
  return {.linear_units = choose_tiling(function.cube_dim, target.plane_dim, uses_planes(function)).linear,
          .linear_cubes = true};
}

Code compile_kernel(const ir::Function& function, const Target& target, const CompileOptions& options) {
  Compiled<CpuObject> compiled = compile_object(function, processor_of(target), options);
  const std::vector<char>& bytes = compiled.repr.bytes;
  Code code{std::move(compiled.source), {}, compiled.shared_bytes};
  if (options.stage != Stage::source) code.repr.bytes.emplace(bytes.begin(), bytes.end());
  return code;
}

void explain_kernel(const Target& target, const CompileOptions& options) {
  Transcript& transcript = *options.transcript;
  const Processor processor = processor_of(target);
  transcript.processor = fmt::format("{}, {}", processor.machine().cpu, processor.isa().name);
  translate(transcript.prepared(), processor, options, [&](const Translation& made) {
    add_llvm_ir(made.module, transcript);
    const std::vector<std::string_view> applied = optimisations_in(made.module);
    const std::string assembly = made.machine.emit_assembly(made.module, unwanted_passes(made.module));
    transcript.code.push_back({"Assembly", "asm", read_listing(assembly, Marks::assembly)});
    count_resources(assembly, made.symbol, processor.isa(), transcript);
    transcript.resources.push_back(shared_memory_figure(lay_out_shared(transcript.prepared()).bytes));
    transcript.resources.push_back({"scratch", fmt::format("{} bytes for each thread", made.scratch_bytes)});
    if (!applied.empty())
      transcript.resources.push_back({"optimisations", fmt::format("{}", fmt::join(applied, ", "))});
  });
}

}  // namespace

Compiled<CpuObject> compile_object(const ir::Function& function, const Processor& processor,
                                   const CompileOptions& options) {
  Compiled<CpuObject> compiled{
      .repr = {.runs_here = processor.runs_here(), .origin = {function, options.specialisation}}};
  translate(function, processor, options, [&](const Translation& made) {
    compiled.shared_bytes = lay_out_shared(function).bytes;
    if (options.wants_source) compiled.source = print_module(made.module);
    if (options.stage == Stage::source) return;
    const std::string bytes = made.machine.emit_object(made.module, unwanted_passes(made.module));
    CpuObject& object = compiled.repr;
    object.bytes.assign(bytes.begin(), bytes.end());
    object.symbol = made.symbol;
    object.scratch_bytes = made.scratch_bytes;
    object.cube_cost = made.cube_cost;
    object.is_even = has_even_cubes(function);
    object.tallies = made.tallies;
    object.frame_bytes = made.machine.frame_bytes();
  });
  return compiled;
}

std::string compiler_identity(const Processor& processor) {
  const MachineName& machine = processor.machine();
  return fmt::format("{} {} {} {} {}", llvm_identity(), machine.triple, machine.cpu, machine.features,
                     processor.plane_dim());
}

extern constexpr BackEnd kBackEnd{
    .name = "cpu",
    .language = CpuCompiler::kLanguage,
    .extension = CpuCompiler::kExtension,
    .arch_prefix = "",
    .find = [](const TargetOptions& options) { return Processor(options).target(); },
    .supports = supports,
    .compile = compile_kernel,
    .explain = explain_kernel,
    .lowering = {.interior = Lowering::Interior::by_dispatch,
                 .computes_on_lines = true,
                 .unrolls = false,
                 .positions = positions,
                 .grid_passes = kGridPasses,
                 .first_passes = kFirstPasses,
                 .loop_passes = kLoopPasses,
                 .last_passes = kLastPasses},
};

}  // namespace codegen::cpu

CpuCompiler::CpuCompiler(const Options& options)
    : processor_(support::translating_errors([&] {
        return std::make_shared<const codegen::Processor>(codegen::TargetOptions{options.arch, options.plane_dim});
      })),
      source_lines_(options.source_lines) {}

const std::string& CpuCompiler::arch() const { return processor_->machine().cpu; }
std::string_view CpuCompiler::instruction_set() const { return processor_->isa().name; }
std::uint32_t CpuCompiler::plane_dim() const { return processor_->plane_dim(); }
bool CpuCompiler::runs_here() const { return processor_->runs_here(); }

CompiledKernel<CpuCompiler> CpuCompiler::compile(const ir::Function& function,
                                                 const Specialisation& specialisation) const {
  return codegen::compile_publicly<CpuCompiler>(function, specialisation, [&] {
    return codegen::cpu::compile_object(function, *processor_,
                                        {.specialisation = specialisation, .source_lines = source_lines_});
  });
}

codegen::StandaloneKernel codegen::compile_standalone(const CpuCompiler::Options& options, const ir::Function& function,
                                                      const Specialisation& specialisation,
                                                      StandaloneKernel::Form form) {
  StandaloneKernel kernel;
  const CompileOptions settings{.specialisation = specialisation, .source_lines = options.source_lines};
  cpu::translate(function, Processor({options.arch, options.plane_dim}), settings, [&](const cpu::Translation& made) {
    const std::uint32_t room = made.tallies.empty() ? 0 : cpu::kStandaloneRoom;
    cpu::add_standalone_entry(made.module, made.symbol, room);
    kernel = {.code = form == StandaloneKernel::Form::object
                          ? made.machine.emit_object(made.module, cpu::unwanted_passes(made.module))
                          : cpu::embeddable_assembly(made),
              .symbol = made.symbol,
              .scratch_bytes = room + made.scratch_bytes,
              .cube_cost = made.cube_cost};
    if (const std::uint64_t stack_bytes = own_stack_bytes(made.machine.frame_bytes()); stack_bytes != 0) {
      kernel.scratch_bytes = llvm::alignTo(kernel.scratch_bytes + stack_bytes, kCpuScratchAlignment);
      kernel.stack_offset = kernel.scratch_bytes;
    }
  });
  return kernel;
}

}  // namespace kiln
