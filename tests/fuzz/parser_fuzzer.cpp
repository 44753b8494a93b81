// A libFuzzer target. Text is refused with an `Error`, or it is a kernel that prints, parses again, and that every
// compiler takes or refuses with an `Error` of the user's.
#include <kiln/targets/cpu.hpp>
#include <kiln/codegen/gpu_compiler.hpp>
#include "codegen/explain/transcript.hpp"
#include "ir/pipeline.hpp"
#include <kiln/ir/text.hpp>

#include <optional>
#include <string_view>
#include <unordered_set>

namespace kiln {
namespace {

// Lets through only an error that is kiln's own fault.
template <class Action>
void may_refuse(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    if (std::string_view(error.what()).starts_with("internal error")) throw;
  }
}

template <class C>
void compile_with(const C& compiler, const ir::Function& function) {
  may_refuse([&] { static_cast<void>(compiler.compile(function)); });
}

void compile_everywhere(const ir::Function& function) {
  const codegen::GpuOptions nvidia{"sm_90", codegen::GpuStage::source};
  const codegen::GpuOptions amd{"gfx942", codegen::GpuStage::source};
  compile_with(CudaCompiler(nvidia), function);
  compile_with(HipCompiler(amd), function);
  compile_with(NvptxCompiler(nvidia), function);
  compile_with(AmdgpuCompiler(amd), function);
  compile_with(WgslCompiler(), function);
  compile_with(OpenClCompiler{}, function);
  compile_with(MetalCompiler{}, function);
#ifdef KILN_HAS_VULKAN
  may_refuse([&] {
    codegen::Transcript transcript(function, true);
    explain_for_spirv({}, {}, transcript);
  });
#endif
#ifdef KILN_HAS_CPU
  compile_with(CpuCompiler({.arch = "x86-64-v3"}), function);
#endif
}

void take(std::string_view text) {
  std::optional<ir::Function> parsed;
  may_refuse([&] { parsed = ir::parse(text, "input.kir"); });
  if (!parsed) return;
  const std::string printed = ir::print(*parsed);
  if (ir::print(ir::parse(printed, "printed.kir")) != printed) support::internal_error("the text does not round-trip");
  may_refuse([&] {
    ir::Function prepared = ir::prepare(*parsed);
    prepared.files.clear();
    // Most changes are to names, lines and dead code, and compiling costs a thousand times what parsing does.
    static std::unordered_set<std::size_t> compiled;
    if (compiled.insert(std::hash<std::string>{}(ir::print(prepared))).second) compile_everywhere(prepared);
  });
}

}  // namespace
}  // namespace kiln

// NOLINTNEXTLINE(*-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
  kiln::take({bytes, size});
  return 0;
}
