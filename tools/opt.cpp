#include <kiln/ir/text.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "codegen/passes.hpp"
#include "codegen/registry.hpp"
#include "support/files.hpp"
#include "tools/commands.hpp"
#include "tools/explain/sources.hpp"
#include "tools/kernel_file.hpp"
#include "tools/outputs.hpp"

namespace kiln::tools {

void run_opt(const OptOptions& options) {
  const codegen::Target target = codegen::find_target(options.target, options.target_options);
  if (options.lists_passes) {
    std::string names;
    for (const codegen::Pass* pass : passes_of(*target.back_end))
      names += pass->follows.empty() ? fmt::format("{}\n", pass->name)
                                     : fmt::format("{:<30}after {}\n", pass->name, pass->follows);
    support::write_standard_output(names);
    return;
  }
  if (options.input.empty()) throw UsageError("FILE is required");
  refuse_to_replace("-o", options.output, "the input file", options.input);
  try {
    for (const std::string& name : options.passes) find_pass(name, *target.back_end);
  } catch (const Error& error) {
    throw UsageError(error.what());
  }
  ir::Function function = KernelFile::read(options.input).function;
  refuse_to_replace_sources("-o", options.output, function, {options.input});
  std::vector<std::string> ran;
  const auto note = [&](std::string_view pass, const ir::Function&) { ran.emplace_back(pass); };
  const std::string text = ir::print(run_passes(std::move(function), options.passes, target, note));
  if (ran != options.passes)
    fmt::print(stderr, "kiln: with the passes that they rely on, these ran: {}\n", fmt::join(ran, ", "));
  options.output.empty() ? support::write_standard_output(text) : support::write_file(options.output, text);
}

}  // namespace kiln::tools
