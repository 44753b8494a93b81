#include <fmt/format.h>

#include <sstream>

#include "codegen/registry.hpp"
#include "ir/pipeline.hpp"
#include "support/files.hpp"
#include "support/os/process.hpp"
#include "tools/c_header.hpp"
#include "tools/commands.hpp"
#include "tools/explain/sources.hpp"
#include "tools/kernel_file.hpp"
#include "tools/outputs.hpp"

namespace kiln::tools {
namespace {

// With no launch to look at, nothing is known of the buffers but what the user promises.
Specialisation specialisation_for(const KernelFile& file, const CompileOptions& options) {
  if (file.launch) {
    if (options.assume_exclusive || options.assume_aligned || options.assume_small)
      throw UsageError(
          "--assume-exclusive, --assume-aligned and --assume-small are for a .kir: a recording says how its buffers "
          "lie");
    // A recording does not say what kind of memory held its buffers.
    Specialisation recorded = file.launch->specialisation();
    for (Specialisation::BufferFacts& facts : recorded.buffers) facts.fine_grained = !options.assume_device_memory;
    return recorded;
  }
  return codegen::assume_of_buffers(file.function,
                                    {.exclusive = options.assume_exclusive,
                                     .aligned = options.assume_aligned,
                                     .fine_grained = !options.assume_device_memory},
                                    !options.assume_small);
}

std::filesystem::path header_path(const CompileOptions& options) {
  return std::filesystem::path(options.output).replace_extension(".h");
}

void check_library_output(const CompileOptions& options) {
  if (options.target != "cpu") throw UsageError("--emit library is for --target cpu");
  if (options.output.empty() || options.output == header_path(options))
    throw UsageError("--emit library writes NAME.o and NAME.h: give -o NAME.o");
  if (std::error_code missing; std::filesystem::equivalent(options.input, header_path(options), missing))
    throw UsageError("the header would take the input file's place");
  refuse_to_replace("-o", options.output, "the header", header_path(options));
}

void write_library([[maybe_unused]] const ir::Function& function, [[maybe_unused]] const Specialisation& specialisation,
                   [[maybe_unused]] const CompileOptions& options) {
#ifdef KILN_HAS_CPU
  const std::filesystem::path header = header_path(options);
  if (std::error_code missing; exists(header, missing) && !is_c_header(header)) refuse_users_file(header);
  const CpuCompiler::Options target{.arch = options.target_options.arch,
                                    .plane_dim = options.target_options.plane_dim,
                                    .source_lines = options.source_lines};
  const codegen::Origin origin(function, specialisation);
  const codegen::StandaloneKernel kernel =
      compile_standalone(target, function, origin.specialisation, codegen::StandaloneKernel::Form::object);
  const std::string declarations = c_header_for(kernel, origin, CpuCompiler(target).arch());
  support::write_files({{{options.output, kernel.code}, {header, declarations}}});
#endif
}

std::string emit(const ir::Function& function, const Specialisation& specialisation, const codegen::Target& target,
                 const CompileOptions& options) {
  const bool is_binary = options.emit == Emit::binary;
  codegen::Code code = compile(function, target,
                               {.specialisation = specialisation,
                                .stage = is_binary ? codegen::Stage::binary : codegen::Stage::source,
                                .wants_source = !is_binary,
                                .source_lines = options.source_lines});
  const std::string language(target.back_end->language);
  if (options.emit == Emit::source) return std::move(code.source);
  if (is_binary && !code.repr.bytes)
    throw Error(fmt::format("{} has no binary form: a driver compiles its source", language));
  if (is_binary) return std::move(*code.repr.bytes);
  std::ostringstream report;
  detail::print_compiled_kernel(report, function.name, function.cube_dim, code.shared_bytes,
                                DebugInfo{language, codegen::kernel_id(function, specialisation)}, language,
                                code.source);
  return std::move(report).str();
}

void check_output(const CompileOptions& options) {
  if (options.emit == Emit::library) check_library_output(options);
  if (options.output.empty() && options.emit == Emit::binary && support::is_terminal(stdout)) {
    throw UsageError("a binary is not written to a terminal: give -o OUT");
  }
  refuse_to_replace("-o", options.output, "the input file", options.input);
}

}  // namespace

void run_compile(const CompileOptions& options) {
  check_output(options);
  KernelFile file = KernelFile::read(options.input);
  const Specialisation specialisation = specialisation_for(file, options);
  const ir::Function function = file.launch ? std::move(file.function) : ir::prepare(std::move(file.function));
  refuse_to_replace_sources("-o", options.output, function, {options.input});
  const codegen::Target target = codegen::find_target(options.target, options.target_options);
  if (options.emit == Emit::library) {
    refuse_to_replace_sources("the header", header_path(options), function, {options.input});
    write_library(function, specialisation, options);
    return;
  }
  const std::string bytes = emit(function, specialisation, target, options);
  if (options.output.empty()) {
    support::write_standard_output(bytes);
  } else {
    support::write_file(options.output, bytes);
  }
}

}  // namespace kiln::tools
