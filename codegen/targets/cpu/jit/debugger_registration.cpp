#include "codegen/targets/cpu/jit/debugger_registration.hpp"

#include <kiln/support/error.hpp>

#include <fmt/format.h>
#include <llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h>
#include <llvm/Support/Errno.h>

#include "codegen/emit/llvm/versions.hpp"
#include "support/os/private_file.hpp"
#include "support/os/process.hpp"

namespace kiln::codegen {
namespace {

namespace orc = llvm::orc;

// Other JITs in the process append to the same file. Anyone may have left a link under its name.
llvm::Error append_to_perf_map(std::string_view lines) {
  const std::string path = fmt::format("/tmp/perf-{}.map", support::process_id());
  const auto file = support::PrivateFile::to_append(path);
  if (file.write(lines.data(), lines.size())) return llvm::Error::success();
  return llvm::createFileError(path, llvm::errnoAsErrorCode());
}

class PerfMap final : public orc::ObjectLinkingLayer::Plugin {
 public:
  void modifyPassConfig(orc::MaterializationResponsibility& /*unit*/, llvm::jitlink::LinkGraph& /*graph*/,
                        llvm::jitlink::PassConfiguration& passes) override {
    // Calls reach a local function by its section, which would leave its symbol unused.
    passes.PrePrunePasses.emplace_back(llvm::jitlink::markAllSymbolsLive);
    passes.PostAllocationPasses.emplace_back([](llvm::jitlink::LinkGraph& graph) {
      std::string lines;
      for (const llvm::jitlink::Symbol* symbol : graph.defined_symbols()) {
        if (symbol->isCallable() && symbol->hasName())
          lines += fmt::format("{:x} {:x} {}\n", symbol->getAddress().getValue(), symbol->getSize(),
                               llvm_versions::name_of(*symbol));
      }
      return append_to_perf_map(lines);
    });
  }

  llvm::Error notifyFailed(orc::MaterializationResponsibility& /*unit*/) override { return llvm::Error::success(); }
  llvm::Error notifyRemovingResources(orc::JITDylib& /*library*/, orc::ResourceKey /*key*/) override {
    return llvm::Error::success();
  }
  void notifyTransferringResources(orc::JITDylib& /*library*/, orc::ResourceKey /*to*/,
                                   orc::ResourceKey /*from*/) override {}
};

}  // namespace

void register_with_debuggers(orc::ObjectLinkingLayer& layer) {
  if (llvm::Error error = llvm_versions::add_debugger_plugin(layer))
    throw Error("cannot tell debuggers of kernels: " + toString(std::move(error)));
  layer.addPlugin(std::make_shared<PerfMap>());
}

}  // namespace kiln::codegen
