// A libFuzzer target. Text is refused with an `Error`, or it is a kernel that prints, parses again, and that every
// compiler takes or refuses with an `Error` of the user's.
#include <kiln/ir/text.hpp>

#include <optional>
#include <string_view>
#include <unordered_set>

#include "codegen/explain/transcript.hpp"
#include "codegen/registry.hpp"
#include "ir/pipeline.hpp"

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

void compile_everywhere(const ir::Function& function) {
  for (const codegen::RegisteredBackEnd& known : codegen::back_ends()) {
    if (known.back_end == nullptr) continue;
    // The CPU's whole compiler is kiln's or LLVM's. Past the source, the others' are their vendors'.
    const codegen::Stage stage =
        known.back_end->compiler_identity == nullptr ? codegen::Stage::binary : codegen::Stage::source;
    may_refuse([&] { compile(function, known.back_end->find({}), {.stage = stage}); });
  }
  may_refuse([&] {
    codegen::Transcript transcript(function, true);
    explain(codegen::find_target("wgsl"), {}, transcript);
  });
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
