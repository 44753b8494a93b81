#include <kiln/targets/metal.hpp>

#include "codegen/emit/c_family/walker.hpp"
#include "codegen/explain/transcript.hpp"
#include "codegen/refusals.hpp"
#include "codegen/registry.hpp"
#include "codegen/targets/metal/dialect.hpp"

namespace kiln {
namespace codegen::metal {
namespace {

Target find(const TargetOptions& options) {
  Target target{
      .back_end = &find_back_end("msl"),
      .name = "Metal",
      .arch = only_arch(options, "metal3.2", "Metal"),
      .plane_dim = MetalCompiler::kPlaneDim,
      // The arguments' limit is what `setBytes` takes.
      .limits = {.shared_bytes = 32 << 10, .separate_shared_bytes = 32 << 10, .argument_bytes = 4096},
      .features = {.float64 = false, .buffer_atomics64 = false, .shared_atomics64 = false, .segment_bytes = 64}};
  check_only_plane_dim(options, target);
  return target;
}

Code compile_kernel(const ir::Function& function, const Target& target, const CompileOptions& options) {
  const GpuKernel kernel(function, target, options);
  check_parameter_types(function, target);
  return {c_family::print_source(kernel, kDialect), {.entry = kernel.entry_point(false)}, kernel.shared_bytes};
}

void explain_kernel(const Target& target, const CompileOptions& options) {
  Transcript& transcript = *options.transcript;
  const Code code = compile_kernel(transcript.prepared(), target, options);
  explain_source({"MSL", "cpp", read_listing(code.source, Marks::c_family)}, code.shared_bytes, "Apple's compiler",
                 transcript);
}

}  // namespace

extern constexpr BackEnd kBackEnd{
    .name = "msl",
    .language = MetalCompiler::kLanguage,
    .extension = MetalCompiler::kExtension,
    .arch_prefix = "metal",
    .find = find,
    .supports = [](const Target& target, const Operation& operation) { return kDialect.supports(target, operation); },
    .compile = compile_kernel,
    .explain = explain_kernel,
    .lowering = {.planes = Lowering::Planes::numbered, .invariants = ir::Invariants::left},
};

}  // namespace codegen::metal

MetalCompiler::MetalCompiler(const Options& options)
    : target_(codegen::metal::find({})), source_lines_(options.source_lines) {}

CompiledKernel<MetalCompiler> MetalCompiler::compile(const ir::Function& function,
                                                     const Specialisation& specialisation) const {
  codegen::Code code =
      codegen::compile(function, target_, {.specialisation = specialisation, .source_lines = source_lines_});
  return codegen::publish<MetalCompiler>(std::move(code.source), std::move(code.repr.entry), code.shared_bytes,
                                         function, specialisation);
}

}  // namespace kiln
