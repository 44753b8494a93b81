#include <kiln/targets/opencl.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "codegen/emit/c_family/walker.hpp"
#include "codegen/explain/transcript.hpp"
#include "codegen/refusals.hpp"
#include "codegen/registry.hpp"
#include "codegen/targets/opencl/dialect.hpp"

namespace kiln {
namespace codegen::opencl {
namespace {

Target find(const TargetOptions& options) {
  const std::uint32_t width = options.plane_dim == 0 ? 16 : options.plane_dim;
  if (!std::has_single_bit(width) || width == 2 || width > 64)
    throw Error(fmt::format("a plane in OpenCL has 1, 4, 8, 16, 32 or 64 units, not {}", width));
  return {.back_end = &find_back_end("opencl"),
          .name = "the target",
          .arch = only_arch(options, "opencl1.2", "OpenCL C"),
          .plane_dim = width,
          .limits = {.shared_bytes = 64 << 10, .separate_shared_bytes = 64 << 10, .argument_bytes = 2048},
          .features = {.segment_bytes = 64}};
}

Code compile_kernel(const ir::Function& function, const Target& target, const CompileOptions& options) {
  const GpuKernel kernel(function, target, options);
  check_parameter_types(function, target);
  const auto offsets =
      std::ranges::count(kernel.arguments.fields, ArgumentLayout::Kind::address, &ArgumentLayout::Field::kind);
  check_argument_limit(kernel.function, target, kernel.arguments.bytes + (8 * static_cast<std::uint32_t>(offsets)));
  return {c_family::print_source(kernel, kDialect), {.entry = kernel.entry_point(false)}, kernel.shared_bytes};
}

void explain_kernel(const Target& target, const CompileOptions& options) {
  Transcript& transcript = *options.transcript;
  transcript.processor += fmt::format(", planes of {}", target.plane_dim);
  const Code code = compile_kernel(transcript.prepared(), target, options);
  explain_source({"OpenCL C", "cpp", read_listing(code.source, Marks::c_family)}, code.shared_bytes, "An OpenCL driver",
                 transcript);
}

}  // namespace

extern constexpr BackEnd kBackEnd{
    .name = "opencl",
    .language = OpenClCompiler::kLanguage,
    .extension = OpenClCompiler::kExtension,
    .arch_prefix = "opencl",
    .find = find,
    .supports = [](const Target& target, const Operation& operation) { return kDialect.supports(target, operation); },
    .compile = compile_kernel,
    .explain = explain_kernel,
    .lowering = {.planes = Lowering::Planes::numbered, .invariants = ir::Invariants::left},
    .feature_names = {.float64 = "f64 (cl_khr_fp64)",
                      .buffer_atomics64 = "64-bit atomics (cl_khr_int64_extended_atomics)",
                      .shared_atomics64 = "64-bit atomics (cl_khr_int64_extended_atomics)",
                      .device_fences = "fences for the whole device (memory_scope_device)"},
};

}  // namespace codegen::opencl

OpenClCompiler::OpenClCompiler(const Options& options)
    : target_(codegen::opencl::find({.plane_dim = options.plane_dim})), source_lines_(options.source_lines) {
  target_.features = options.features;
}

CompiledKernel<OpenClCompiler> OpenClCompiler::compile(const ir::Function& function,
                                                       const Specialisation& specialisation) const {
  codegen::Code code =
      codegen::compile(function, target_, {.specialisation = specialisation, .source_lines = source_lines_});
  return codegen::publish<OpenClCompiler>(std::move(code.source), std::move(code.repr.entry), code.shared_bytes,
                                          function, specialisation);
}

}  // namespace kiln
