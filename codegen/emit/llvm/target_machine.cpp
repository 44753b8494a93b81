#include "codegen/emit/llvm/target_machine.hpp"

#include <kiln/support/error.hpp>

#include <fmt/format.h>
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
#include <llvm/PassRegistry.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>

#include <mutex>

#include "codegen/emit/llvm/containment.hpp"
#include "codegen/emit/llvm/versions.hpp"
#include "support/os/memory.hpp"

namespace kiln::codegen {
namespace {

constexpr const char* kPasses =
    "function(sroa<modify-cfg>,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,loop-mssa(licm),early-cse)";

// Somewhat more than LLVM was measured to allocate: for any module, and then for each instruction in each step.
constexpr std::size_t kLeastMemory = std::size_t{3} << 20;
constexpr std::size_t kMemoryToTidy = 512;
constexpr std::size_t kMemoryToEmit = std::size_t{3} << 10;
constexpr std::size_t kMemoryToOptimise = std::size_t{24} << 10;  // With the GPUs' much longer pipeline.

void require_memory_for(const llvm::Module& module, std::size_t per_instruction) {
  support::require_memory(kLeastMemory + (module.getInstructionCount() * per_instruction));
}

void verify(const llvm::Module& module) {
  std::string problem;
  llvm::raw_string_ostream report(problem);
  if (llvm::verifyModule(module, &report)) support::internal_error("invalid LLVM IR: " + problem);
}

// Takes what LLVM reports. LLVM would print its warnings, and end the process at an error.
class Diagnostics {
 public:
  explicit Diagnostics(llvm::LLVMContext& context) : context_(&context) {
    context.setDiagnosticHandlerCallBack(collect, this);
  }
  Diagnostics(const Diagnostics&) = delete;
  Diagnostics& operator=(const Diagnostics&) = delete;
  ~Diagnostics() { context_->setDiagnosticHandlerCallBack(nullptr); }

  void check() const {
    if (!errors_.empty()) throw Error("LLVM cannot compile the kernel: " + errors_);
  }

  // Of the functions that have the attribute "warn-stack-size".
  [[nodiscard]] std::uint64_t frame_bytes() const { return frame_bytes_; }

 private:
  static void collect(const llvm::DiagnosticInfo* diagnostic, void* erased) {
    auto& self = *static_cast<Diagnostics*>(erased);
    if (const auto* frame = llvm::dyn_cast<llvm::DiagnosticInfoStackSize>(diagnostic))
      self.frame_bytes_ += frame->getStackSize();
    if (diagnostic->getSeverity() != llvm::DS_Error) return;
    llvm::raw_string_ostream stream(self.errors_);
    llvm::DiagnosticPrinterRawOStream printer(stream);
    diagnostic->print(printer);
  }

  llvm::LLVMContext* context_;
  std::string errors_;
  std::uint64_t frame_bytes_ = 0;
};

// LLVM's own switches for leaving a pass out would hold for the whole process.
class SelectivePasses final : public llvm::legacy::PassManager {
 public:
  explicit SelectivePasses(LlvmMachine::PassNames left_out) : left_out_(left_out) {}

  void add(llvm::Pass* pass) override {
    std::unique_ptr<llvm::Pass> owned(pass);
    const llvm::PassInfo* info = llvm::Pass::lookupPassInfo(pass->getPassID());
    if (info == nullptr || !llvm::is_contained(left_out_, std::string_view(info->getPassArgument())))
      PassManager::add(owned.release());
  }

 private:
  LlvmMachine::PassNames left_out_;
};

// If LLVM renamed a pass, kiln would run it again without noticing, and one of them is left out for a wrong result.
void check_pass_names(LlvmMachine::PassNames names) {
  for (const std::string_view name : names) {
    if (llvm::PassRegistry::getPassRegistry()->getPassInfo(name) == nullptr)
      support::internal_error(
          fmt::format("{} has no pass named {}, which kiln needs to leave out", llvm_identity(), name));
  }
}

// An object that LLVM works on. If an exception passes, LLVM may have left it half changed, so it is not destroyed.
template <class T>
class Abandonable {
 public:
  template <class... Arguments>
  explicit Abandonable(Arguments&&... arguments)
      : object_(std::make_unique<T>(std::forward<Arguments>(arguments)...)) {}
  Abandonable(const Abandonable&) = delete;
  Abandonable& operator=(const Abandonable&) = delete;
  ~Abandonable() {
    if (std::uncaught_exceptions() > exceptions_) std::ignore = object_.release();
  }

  T& operator*() const { return *object_; }

 private:
  std::unique_ptr<T> object_;
  int exceptions_ = std::uncaught_exceptions();
};

struct PassPipeline {
  explicit PassPipeline(llvm::TargetMachine* machine) : builder(machine) {}

  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager call_graphs;
  llvm::ModuleAnalysisManager modules;
  llvm::PassBuilder builder;
  llvm::ModulePassManager passes;
};

}  // namespace

const llvm::Target& find_llvm_target(const std::string& triple) {
  static std::once_flag started;
  std::call_once(started, [] {
    support::require_memory(kLeastMemory);
    llvm::InitializeAllTargetInfos();
    llvm::InitializeAllTargets();
    llvm::InitializeAllTargetMCs();
    llvm::InitializeAllAsmPrinters();
  });
  std::string problem;
  const llvm::Target* target =
      llvm::TargetRegistry::lookupTarget(llvm_versions::AnyTriple(triple).for_target(), problem);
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
      find_llvm_target(name.triple).createMCSubtargetInfo(llvm_versions::AnyTriple(name.triple).for_target(), "", ""));
  return generic->isCPUStringValid(name.cpu);
}

LlvmMachine::LlvmMachine(const MachineName& name) {
  llvm::TargetOptions options;
  options.AllowFPOpFusion = llvm::FPOpFusion::Strict;
  machine_.reset(find_llvm_target(name.triple)
                     .createTargetMachine(llvm_versions::AnyTriple(name.triple).for_module(), name.cpu, name.features,
                                          options, llvm::Reloc::PIC_, llvm::CodeModel::Small));
}

LlvmMachine::~LlvmMachine() = default;

void LlvmMachine::with_module(const MachineName& name, const std::string& module_name, std::size_t operations,
                              const std::function<void(LlvmMachine&, llvm::Module&)>& build) {
  using_llvm(operations, [&] {
    support::require_memory(kLeastMemory + (operations * kMemoryToEmit));
    // Plain pointers, since only an `Error` leaves these fit to be destroyed. The context owns the module.
    auto* machine = new LlvmMachine(name);
    auto* context = new llvm::LLVMContext;
    auto* module = new llvm::Module(module_name, *context);
    module->setTargetTriple(llvm_versions::AnyTriple(name.triple).for_module());
    module->setDataLayout(machine->machine_->createDataLayout());
    const auto destroy = [&] {
      delete machine;
      LLVMContextDispose(llvm::wrap(context));  // It allocates, and unlike a destructor it may throw.
    };
    try {
      build(*machine, *module);
    } catch (const Error&) {
      destroy();
      throw;
    }
    destroy();
  });
}

void LlvmMachine::optimise(llvm::Module& module) {
  require_memory_for(module, kMemoryToTidy);
  verify(module);
  run_passes(module, kPasses);
}

void LlvmMachine::optimise_for_gpu(llvm::Module& module) {
  require_memory_for(module, kMemoryToOptimise);
  verify(module);
  // The higher levels remove partial redundancies, which keeps more values alive across loops.
  run_passes(module, "default<O1>,function(gvn<no-pre>,instcombine<no-verify-fixpoint>,simplifycfg)");
}

void LlvmMachine::run_passes(llvm::Module& module, const char* pipeline) {
  const Diagnostics diagnostics(module.getContext());
  const Abandonable<PassPipeline> own(machine_.get());
  auto& [loops, functions, call_graphs, modules, builder, passes] = *own;
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(call_graphs);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, call_graphs, modules);
  if (llvm::Error error = builder.parsePassPipeline(passes, pipeline))
    support::internal_error(toString(std::move(error)));
  passes.run(module, modules);
  diagnostics.check();
}

std::string LlvmMachine::emit(llvm::Module& module, bool as_text, PassNames left_out) {
  const bool is_gpu = machine_->getTargetTriple().isNVPTX() || machine_->getTargetTriple().isAMDGCN();
  require_memory_for(module, is_gpu ? kMemoryToOptimise : kMemoryToEmit);
  for (llvm::Function& function : module) {
    if (is_gpu || function.isDeclaration()) continue;
    function.addFnAttr("warn-stack-size", "0");  // This warning is how LLVM tells the size of a frame.
  }
  Diagnostics diagnostics(module.getContext());
  llvm::SmallVector<char, 0> bytes;
  llvm::raw_svector_ostream stream(bytes);
  {  // Text is flushed when the passes are destroyed.
    const Abandonable<SelectivePasses> passes(left_out);
    const auto form = as_text ? llvm::CodeGenFileType::AssemblyFile : llvm::CodeGenFileType::ObjectFile;
    if (machine_->addPassesToEmitFile(*passes, stream, nullptr, form))
      support::internal_error("LLVM cannot write this kind of file");
    check_pass_names(left_out);
    (*passes).run(module);
  }
#ifdef KILN_SHARED_LLVM
  static std::once_flag watched;
  std::call_once(watched, support::LastingStatics::watch);
#endif
  diagnostics.check();
  frame_bytes_ = diagnostics.frame_bytes();
  return {bytes.begin(), bytes.end()};
}

std::string LlvmMachine::emit_object(llvm::Module& module, PassNames left_out) { return emit(module, false, left_out); }

std::string LlvmMachine::emit_assembly(llvm::Module& module, PassNames left_out, Reader reader) {
  llvm::MCTargetOptions& options = machine_->Options.MCOptions;
  options.AsmVerbose = reader == Reader::person;
  if (reader == Reader::person && machine_->getTargetTriple().isX86()) llvm_versions::use_intel_syntax(options);
  return emit(module, true, left_out);
}

void link_needed(llvm::Module& module, const std::string& path) {
  Diagnostics diagnostics(module.getContext());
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
