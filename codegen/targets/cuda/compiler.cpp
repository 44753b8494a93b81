#include <kiln/targets/cuda.hpp>

#include "codegen/emit/c_family/walker.hpp"
#include "codegen/explain/vendor_report.hpp"
#include "codegen/registry.hpp"
#include "codegen/targets/cuda/architectures.hpp"
#include "codegen/targets/cuda/dialect.hpp"
#include "codegen/targets/cuda/explain.hpp"
#include "codegen/targets/cuda/toolkit.hpp"

namespace kiln::codegen::cuda {
namespace {

bool supports(const Target& target, const Operation& operation) {
  return is_math_function(operation.op) ? kDialect.supports(target, operation) : has_instruction(target, operation);
}

std::string compile_source(const GpuKernel& kernel, const std::string& text, Stage stage) {
  VendorSource source{kernel.symbol, text};
  // The source's own products cannot be fused, but NVRTC could still fuse the last one of an inlined math function.
  if (kernel.function.math != Math::fast) source.options.emplace_back("--fmad=false");
  if (kernel.options.source_lines) source.options.emplace_back("-lineinfo");
  return using_vendor_compiler(text, [&] { return run_nvrtc(source, kernel.target.arch, stage); });
}

Code compile_kernel(const ir::Function& function, const Target& target, const CompileOptions& options) {
  const GpuKernel kernel(function, target, options);
  Code code{c_family::print_source(kernel, kDialect), {.entry = kernel.entry_point(true)}, kernel.shared_bytes};
  if (options.stage != Stage::source) code.repr.bytes = compile_source(kernel, code.source, options.stage);
  return code;
}

void explain_kernel(const Target& target, const CompileOptions& options) {
  const GpuKernel kernel(options.transcript->prepared(), target, options);
  const std::string source = c_family::print_source(kernel, kDialect);
  options.transcript->code.push_back({"CUDA C++", "cpp", read_listing(source, Marks::c_family)});
  explain_with_vendor(kernel, [&] { explain_ptx(kernel, compile_source(kernel, source, Stage::loadable)); });
}

}  // namespace

extern constexpr BackEnd kBackEnd{
    .name = Names::kName,
    .language = Names::kLanguage,
    .extension = Names::kExtension,
    .arch_prefix = "sm_",
    .find = [](const TargetOptions& options) { return find_gpu(find_back_end(Names::kName), options); },
    .supports = supports,
    .compile = compile_kernel,
    .explain = explain_kernel,
    .lowering = {.interior = Lowering::Interior::by_branch, .invariants = ir::Invariants::left},
    .matrix_instructions = matrix_instructions,
    .compiler_identity = nvrtc_identity,
};

}  // namespace kiln::codegen::cuda
