#include <kiln/ir/limits.hpp>
#include <kiln/ir/pipeline.hpp>
#include <kiln/ir/text.hpp>

#include <unistd.h>

#include <algorithm>

#include "commands.hpp"
#include "files.hpp"

namespace kiln::tools {
namespace {

// With no launch to look at, nothing is known of the buffers but what the user promises.
Specialisation specialisation_for(const ir::Function& function, const CompileOptions& options) {
  Specialisation specialisation{.large_buffers = !options.assume_small};
  specialisation.buffers.assign(std::ranges::count(function.resources, ir::Space::buffer, &ir::Resource::space),
                                {.exclusive = options.assume_exclusive, .aligned = options.assume_aligned});
  return specialisation;
}

void check_output(const CompileOptions& options) {
  if (options.output.empty() && options.emit == Emit::binary && isatty(STDOUT_FILENO) != 0) {
    throw UsageError("a binary is not written to a terminal: give -o OUT");
  }
  if (std::error_code missing; std::filesystem::equivalent(options.input, options.output, missing)) {
    throw UsageError("-o names the input file, which would be lost");
  }
}

}  // namespace

void run_compile(const CompileOptions& options) {
  check_output(options);
  const ir::Function function =
      ir::prepare(ir::parse(read_file(options.input, ir::kMaxTextBytes), options.input.string()));
  const std::string bytes =
      find_target(options.target)
          .compile(function, specialisation_for(function, options), options.target_options, options.emit);
  if (options.output.empty()) {
    write_standard_output(bytes);
  } else {
    write_file(options.output, bytes);
  }
}

}  // namespace kiln::tools
