#include "llvm/machine.hpp"

#include <kiln/ir/error.hpp>

#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>

#include <mutex>

namespace kiln::codegen {
namespace {

constexpr const char* kPasses =
    "function(sroa<modify-cfg>,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,loop-mssa(licm),early-cse)";

// Past this many instructions, LLVM's optimisers and its better register allocator take more than linear time.
constexpr unsigned kMaxOptimisedSize = 50'000;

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
  std::string problem;
  llvm::raw_string_ostream report(problem);
  if (llvm::verifyModule(module, &report)) ir::internal_error("invalid LLVM IR: " + problem);
  if (module.getInstructionCount() > kMaxOptimisedSize) {
    machine_->setOptLevel(llvm::CodeGenOptLevel::None);
  } else {
    run_passes(module, kPasses);
  }
}

void Machine::run_passes(llvm::Module& module, const char* pipeline) {
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager call_graphs;
  llvm::ModuleAnalysisManager modules;
  llvm::PassBuilder builder(machine_.get());
  builder.registerModuleAnalyses(modules);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, call_graphs, modules);
  llvm::ModulePassManager passes;
  if (llvm::Error error = builder.parsePassPipeline(passes, pipeline)) ir::internal_error(toString(std::move(error)));
  passes.run(module, modules);
}

std::vector<char> Machine::emit_object(llvm::Module& module) {
  llvm::SmallVector<char, 0> bytes;
  llvm::raw_svector_ostream stream(bytes);
  llvm::legacy::PassManager passes;
  if (machine_->addPassesToEmitFile(passes, stream, nullptr, llvm::CodeGenFileType::ObjectFile)) {
    ir::internal_error("LLVM cannot write objects for this target");
  }
  passes.run(module);
  return {bytes.begin(), bytes.end()};
}

std::string print_module(const llvm::Module& module) {
  std::string text;
  llvm::raw_string_ostream(text) << module;
  return text;
}

}  // namespace kiln::codegen
