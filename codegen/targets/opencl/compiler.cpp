#include <kiln/targets/opencl.hpp>
#include "codegen/explain/transcript.hpp"
#include "ir/analysis/locals.hpp"
#include <kiln/support/isolated.hpp>

#include <fmt/format.h>
#include <pthread.h>

#include <bit>

#include "codegen/emit/c_family/walker.hpp"
#include "codegen/explain/emulation.hpp"
#include "codegen/features.hpp"

namespace kiln {
namespace codegen {
namespace {

constexpr std::uint64_t kMetalSharedBytes = 32 << 10;
constexpr std::uint32_t kMetalArgumentBytes = 4096;  // What `setBytes` takes.

// What has a row in the dialect needs no expansion.
GpuProfile profile_of(const c_family::Dialect& dialect, Math math, std::string name, std::uint32_t plane_dim,
                      std::uint64_t shared_bytes, bool source_lines) {
  const auto has = [&dialect, math](ir::Op op, ir::Type type) { return dialect.find(op, type, math) != nullptr; };
  // Outside CUDA, a shuffle's amount must be the same in all lanes.
  const ir::PlaneSupport planes{
      .has = [=](ir::Op op,
                 ir::Type type) { return plane_dim > 1 && info(op).form == ir::Form::unary && has(op, type); },
      .has_shuffle = [has](ir::Op op, ir::Type type,
                           std::optional<ir::Bits> amount) { return amount && has(op, type); }};
  return {.name = std::move(name),
          .plane_dim = plane_dim,
          .segment_bytes = 64,
          .max_separate_shared_bytes = shared_bytes,
          .source_lines = source_lines,
          .numbers_planes = plane_dim > 1,
          .planes = planes,
          .has_small_float = [has](ir::Op op, ir::Scalar scalar) { return has(op, {scalar}); },
          .has = has};
}

GpuKernel prepare(const GpuProfile& profile, const ir::Function& function, const Specialisation& specialisation,
                  Transcript* transcript) {
  check_cube_limit(function, 1024, profile.name);
  check_shared_limit(function, profile.max_separate_shared_bytes, profile.name);
  return {profile, function, specialisation, transcript};
}

template <class C>
CompiledKernel<C> emit(const GpuKernel& kernel, const c_family::Dialect& dialect, const ir::Function& function,
                       const Specialisation& specialisation) {
  if (kernel.transcript != nullptr) remark_on_slow_operations(kernel.function, *kernel.transcript);
  return {.name = function.name,
          .source = c_family::print_source(kernel, dialect),
          .repr = SourceEntry{kernel.symbol, kernel.arguments, kernel.function.cube_dim},
          .cube_dim = function.cube_dim,
          .shared_mem_bytes = kernel.shared_bytes,
          .debug_info = DebugInfo{std::string(C::kLanguage), kernel_id(function, specialisation)}};
}

OpenClCompiler::Options completed(OpenClCompiler::Options options) {
  std::uint32_t& width = options.plane_dim;
  if (width == 0) width = 16;
  if (!std::has_single_bit(width) || width == 2 || width > 64)
    throw Error(fmt::format("a plane in OpenCL has 1, 4, 8, 16, 32 or 64 units, not {}", width));
  return options;
}

// PoCL keeps the local arrays of all a cube's units on the stack of one of its threads, and does not check that they
// fit.
void check_locals_fit_a_stack(const ir::Function& function, std::string_view device) {
  constexpr std::size_t kRoomForTheRest = std::size_t{128} << 10;
  pthread_attr_t defaults;
  std::size_t stack_bytes = 0;
  pthread_attr_init(&defaults);
  pthread_attr_getstacksize(&defaults, &stack_bytes);
  pthread_attr_destroy(&defaults);
  const std::uint64_t limit = stack_bytes - std::min(kRoomForTheRest, stack_bytes / 2);
  const std::uint64_t bytes = ir::measure_locals(function).bytes * function.cube_dim.units();
  if (bytes <= limit) return;
  fail(function, {},
       fmt::format("{} bytes of local arrays in a cube exceed the limit of {} bytes on {}; use a smaller cube", bytes,
                   limit, device));
}

CompiledKernel<OpenClCompiler> compile(const OpenClCompiler::Options& options, const ir::Function& function,
                                       const Specialisation& specialisation, Transcript* transcript) {
  const OpenClFeatures& has = options.features;
  const std::string& name = options.device_name;
  GpuProfile profile =
      profile_of(c_family::kOpenCl, function.math, name, options.plane_dim, has.shared_bytes, options.source_lines);
  profile.vectorises_units = has.processor != OpenClFeatures::Processor::gpu;
  profile.is_intels_for_cpus = has.processor == OpenClFeatures::Processor::cpu_by_intel;
  profile.may_be_pocl = has.processor == OpenClFeatures::Processor::cpu;
  // `vstore_half` needs a variable in memory, which PoCL can mix up between units.
  if (profile.may_be_pocl) profile.has_small_float = [](ir::Op /*op*/, ir::Scalar /*scalar*/) { return false; };
  const GpuKernel kernel = prepare(profile, function, specialisation, transcript);
  if (kernel.profile.may_be_pocl) check_locals_fit_a_stack(kernel.function, name);
  if (!has.float64) refuse_f64(kernel.function, "f64 (cl_khr_fp64)", name);
  if (!has.atomics64) refuse_64_bit_atomics(kernel.function, "64-bit atomics (cl_khr_int64_extended_atomics)", name);
  if (!has.device_fences) {
    refuse_lacking(kernel.function, name, [](const ir::Node& node) -> std::string_view {
      return node.op == ir::Op::fence_device ? "fences for the whole device (memory_scope_device)" : "";
    });
  }
  const auto offsets =
      std::ranges::count(kernel.arguments.fields, ArgumentLayout::Kind::address, &ArgumentLayout::Field::kind);
  kernel.check_argument_limit(kernel.arguments.bytes + (8 * static_cast<std::uint32_t>(offsets)), has.argument_bytes);
  return emit<OpenClCompiler>(kernel, c_family::kOpenCl, function, specialisation);
}

CompiledKernel<MetalCompiler> compile(const MetalCompiler::Options& options, const ir::Function& function,
                                      const Specialisation& specialisation, Transcript* transcript) {
  const GpuKernel kernel = prepare(profile_of(c_family::kMetal, function.math, "Metal", MetalCompiler::kPlaneDim,
                                              kMetalSharedBytes, options.source_lines),
                                   function, specialisation, transcript);
  refuse_f64(kernel.function, "f64", "Metal");
  refuse_64_bit_atomics(kernel.function, "64-bit atomics", "Metal");
  kernel.check_argument_limit(kernel.arguments.bytes, kMetalArgumentBytes);
  return emit<MetalCompiler>(kernel, c_family::kMetal, function, specialisation);
}

template <class Options>
void explain(Options options, const char* language, const char* finisher, const Specialisation& specialisation,
             Transcript& transcript) {
  options.source_lines = true;
  const auto kernel = compile(options, transcript.prepared(), specialisation, &transcript);
  transcript.code.push_back({language, "cpp", read_listing(kernel.source, Marks::c_family)});
  transcript.resources = {{"shared memory", fmt::format("{} bytes", kernel.shared_mem_bytes)}};
  transcript.resources_by = "kiln";
  transcript.gaps.push_back(
      fmt::format("{} makes the machine code, and so decides the registers and the occupancy.", finisher));
}

}  // namespace

void explain_for_opencl(OpenClCompiler::Options options, const Specialisation& specialisation, Transcript& transcript) {
  options = completed(std::move(options));
  transcript.processor = fmt::format("opencl1.2, planes of {}", options.plane_dim);
  explain(std::move(options), "OpenCL C", "An OpenCL driver", specialisation, transcript);
}

void explain_for_metal(MetalCompiler::Options options, const Specialisation& specialisation, Transcript& transcript) {
  transcript.processor = "metal3.2";
  explain(options, "MSL", "Apple's compiler", specialisation, transcript);
}

}  // namespace codegen

OpenClCompiler::OpenClCompiler(Options options) : options_(codegen::completed(std::move(options))) {}

CompiledKernel<OpenClCompiler> OpenClCompiler::compile(const ir::Function& function,
                                                       const Specialisation& specialisation) const {
  return support::isolated(function.nodes.size(),
                      [&] { return codegen::compile(options_, function, specialisation, nullptr); });
}

CompiledKernel<MetalCompiler> MetalCompiler::compile(const ir::Function& function,
                                                     const Specialisation& specialisation) const {
  return support::isolated(function.nodes.size(),
                      [&] { return codegen::compile(options_, function, specialisation, nullptr); });
}

}  // namespace kiln
