#include <kiln/targets/hip.hpp>

#include "codegen/emit/c_family/walker.hpp"
#include "codegen/emit/llvm/disassembler.hpp"
#include "codegen/explain/vendor_report.hpp"
#include "codegen/registry.hpp"
#include "codegen/targets/hip/architectures.hpp"
#include "codegen/targets/hip/dialect.hpp"
#include "codegen/targets/hip/explain.hpp"
#include "codegen/targets/hip/hiprtc.hpp"

namespace kiln::codegen::hip {
namespace {

bool supports(const Target& target, const Operation& operation) {
  return is_math_function(operation.op) ? kDialect.supports(target, operation) : has_instruction(target, operation);
}

// With a `log`, the compiler reports there what the kernel takes of the GPU.
std::string compile_source(const GpuKernel& kernel, const std::string& text, std::string* log = nullptr) {
  VendorSource source{kernel.symbol, text, required_options(), log};
  if (log != nullptr) source.options.emplace_back("-Rpass-analysis=kernel-resource-usage");
  if (kernel.options.source_lines) source.options.emplace_back("-gline-tables-only");
  return using_vendor_compiler(text, [&] { return run_hiprtc(source, kernel.target.arch); });
}

Code compile_kernel(const ir::Function& function, const Target& target, const CompileOptions& options) {
  const GpuKernel kernel(function, target, options);
  Code code{c_family::print_source(kernel, kDialect), {.entry = kernel.entry_point(true)}, kernel.shared_bytes};
  if (options.stage != Stage::source) code.repr.bytes = compile_source(kernel, code.source);
  return code;
}

void explain_kernel(const Target& target, const CompileOptions& options) {
  Transcript& transcript = *options.transcript;
  const GpuKernel kernel(transcript.prepared(), target, options);
  const std::string source = c_family::print_source(kernel, kDialect);
  transcript.code.push_back({"HIP C++", "cpp", read_listing(source, Marks::c_family)});
  explain_with_vendor(kernel, [&] {
    std::string log;
    [[maybe_unused]] const std::string object = compile_source(kernel, source, &log);
    read_compiler_remarks(kernel, log);
#ifdef KILN_HAS_AMDGPU
    transcript.code.push_back({"GCN", "asm", disassemble(object, llvm_name(target))});
#else
    transcript.gaps.emplace_back("There is no GCN, since kiln was built with KILN_AMDGPU off.");
#endif
  });
}

}  // namespace

extern constexpr BackEnd kBackEnd{
    .name = Names::kName,
    .language = Names::kLanguage,
    .extension = Names::kExtension,
    .arch_prefix = "gfx",
    .find = [](const TargetOptions& options) { return find_gpu(find_back_end(Names::kName), options); },
    .supports = supports,
    .compile = compile_kernel,
    .explain = explain_kernel,
    .lowering = {.interior = Lowering::Interior::by_branch, .invariants = ir::Invariants::left},
    .matrix_instructions = matrix_instructions,
    .compiler_identity = hiprtc_identity,
};

}  // namespace kiln::codegen::hip
