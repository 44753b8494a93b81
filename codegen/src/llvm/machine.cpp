#include "llvm/machine.hpp"

#include <kiln/ir/error.hpp>

#include <fmt/core.h>
#include <llvm-c/Core.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Linker/Linker.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/PassInfo.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>

#include <mutex>

namespace kiln::codegen {
namespace {

constexpr const char* kPasses =
    "function(sroa<modify-cfg>,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,loop-mssa(licm),early-cse)";

// Past this many instructions, LLVM's optimisers and its better register allocator take more than linear time.
constexpr unsigned kMaxOptimisedSize = 50'000;

void verify(const llvm::Module& module) {
  std::string problem;
  llvm::raw_string_ostream report(problem);
  if (llvm::verifyModule(module, &report)) ir::internal_error("invalid LLVM IR: " + problem);
}

// LLVM would print its warnings, and end the process at an error.
class Diagnostics {
 public:
  explicit Diagnostics(llvm::LLVMContext& context) : context_(&context) {
    context.setDiagnosticHandlerCallBack(collect, &errors_);
  }
  Diagnostics(const Diagnostics&) = delete;
  Diagnostics& operator=(const Diagnostics&) = delete;
  ~Diagnostics() { context_->setDiagnosticHandlerCallBack(nullptr); }

  void check() const {
    if (!errors_.empty()) throw Error("LLVM cannot compile the kernel: " + errors_);
  }

 private:
  static void collect(const llvm::DiagnosticInfo* diagnostic, void* errors) {
    if (diagnostic->getSeverity() != llvm::DS_Error) return;
    llvm::raw_string_ostream stream(*static_cast<std::string*>(errors));
    llvm::DiagnosticPrinterRawOStream printer(stream);
    diagnostic->print(printer);
  }

  llvm::LLVMContext* context_;
  std::string errors_;
};

// LLVM's own switches for leaving a pass out would hold for the whole process.
class SelectivePasses final : public llvm::legacy::PassManager {
 public:
  explicit SelectivePasses(Machine::PassNames left_out) : left_out_(left_out) {}

  void add(llvm::Pass* pass) override {
    std::unique_ptr<llvm::Pass> owned(pass);
    const llvm::PassInfo* info = llvm::Pass::lookupPassInfo(pass->getPassID());
    if (info == nullptr || !llvm::is_contained(left_out_, std::string_view(info->getPassArgument())))
      PassManager::add(owned.release());
  }

 private:
  Machine::PassNames left_out_;
};

llvm::SmallVector<char, 0> emit(llvm::TargetMachine& machine, llvm::Module& module, llvm::CodeGenFileType form,
                                Machine::PassNames left_out = {}) {
  const Diagnostics diagnostics(module.getContext());
  llvm::SmallVector<char, 0> bytes;
  llvm::raw_svector_ostream stream(bytes);
  {  // Text is flushed when the passes are destroyed.
    SelectivePasses passes(left_out);
    if (machine.addPassesToEmitFile(passes, stream, nullptr, form))
      ir::internal_error("LLVM cannot write this kind of file");
    passes.run(module);
  }
  diagnostics.check();
  return bytes;
}

}  // namespace

const llvm::Target& find_llvm_target(const std::string& triple) {
  static std::once_flag started;
  std::call_once(started, [] {
    llvm::InitializeAllTargetInfos();
    llvm::InitializeAllTargets();
    llvm::InitializeAllTargetMCs();
    llvm::InitializeAllAsmPrinters();
  });
  std::string problem;
  const llvm::Target* target = llvm::TargetRegistry::lookupTarget(llvm::Triple(triple), problem);
  if (target == nullptr) throw Error("LLVM cannot compile for " + triple + ": " + problem);
  return *target;
}

std::string llvm_identity() {
  unsigned major = 0;
  unsigned minor = 0;
  unsigned patch = 0;
  LLVMGetVersion(&major, &minor, &patch);
  return fmt::format("LLVM {}.{}.{}", major, minor, patch);
}

bool is_known_processor(const MachineName& name) {
  // Asked about a name that it does not know, LLVM would print a warning.
  const std::unique_ptr<llvm::MCSubtargetInfo> generic(
      find_llvm_target(name.triple).createMCSubtargetInfo(llvm::Triple(name.triple), "", ""));
  return generic->isCPUStringValid(name.cpu);
}

Machine::Machine(const MachineName& name) {
  llvm::TargetOptions options;
  options.AllowFPOpFusion = llvm::FPOpFusion::Strict;
  machine_.reset(find_llvm_target(name.triple)
                     .createTargetMachine(llvm::Triple(name.triple), name.cpu, name.features, options,
                                          llvm::Reloc::PIC_, llvm::CodeModel::Small));
}

Machine::~Machine() = default;

void Machine::adopt(llvm::Module& module) const {
  module.setTargetTriple(machine_->getTargetTriple());
  module.setDataLayout(machine_->createDataLayout());
}

void Machine::optimise(llvm::Module& module) {
  verify(module);
  if (module.getInstructionCount() > kMaxOptimisedSize) {
    machine_->setOptLevel(llvm::CodeGenOptLevel::None);
  } else {
    run_passes(module, kPasses);
  }
}

void Machine::optimise_for_gpu(llvm::Module& module) {
  verify(module);
  // The higher levels remove partial redundancies, which keeps more values alive across loops.
  run_passes(module, "default<O1>,function(gvn<no-pre>,instcombine<no-verify-fixpoint>,simplifycfg)");
}

void Machine::run_passes(llvm::Module& module, const char* pipeline) {
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager call_graphs;
  llvm::ModuleAnalysisManager modules;
  llvm::PassBuilder builder(machine_.get());
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(call_graphs);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, call_graphs, modules);
  llvm::ModulePassManager passes;
  if (llvm::Error error = builder.parsePassPipeline(passes, pipeline)) ir::internal_error(toString(std::move(error)));
  passes.run(module, modules);
}

std::vector<char> Machine::emit_object(llvm::Module& module, PassNames left_out) {
  const auto bytes = emit(*machine_, module, llvm::CodeGenFileType::ObjectFile, left_out);
  return {bytes.begin(), bytes.end()};
}

std::string Machine::emit_assembly(llvm::Module& module, PassNames left_out, Reader reader) {
  llvm::MCTargetOptions& options = machine_->Options.MCOptions;
  options.AsmVerbose = reader == Reader::person;
  if (reader == Reader::person && machine_->getTargetTriple().isX86()) options.OutputAsmVariant = 1;
  const auto text = emit(*machine_, module, llvm::CodeGenFileType::AssemblyFile, left_out);
  return {text.begin(), text.end()};
}

void link_needed(llvm::Module& module, const std::string& path) {
  const Diagnostics diagnostics(module.getContext());
  llvm::SMDiagnostic problem;
  std::unique_ptr<llvm::Module> library = llvm::getLazyIRFileModule(path, problem, module.getContext());
  if (!library) throw Error(path + ": " + problem.getMessage().str());
  library->setTargetTriple(module.getTargetTriple());
  library->setDataLayout(module.getDataLayout());
  llvm::Linker::linkModules(module, std::move(library), llvm::Linker::LinkOnlyNeeded,
                            [](llvm::Module& linked, const llvm::StringSet<>& added) {
                              for (const auto& name : added)
                                linked.getNamedValue(name.first())->setLinkage(llvm::GlobalValue::InternalLinkage);
                            });
  diagnostics.check();
}

std::string print_module(const llvm::Module& module) {
  std::string text;
  llvm::raw_string_ostream(text) << module;
  return text;
}

}  // namespace kiln::codegen
