#include <kiln/codegen/gpu_compiler.hpp>
#include "support/os/shared_library.hpp"
#include "codegen/emit/vendor_compiler.hpp"
#include <kiln/support/error.hpp>
#include <kiln/ir/text.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "codegen/emit/c_family/walker.hpp"
#include "codegen/gpu/steps.hpp"
#include "codegen/emit/llvm/target_machine.hpp"

namespace kiln::codegen {
namespace {

using ir::Op;

ir::PlaneSupport planes_of(const GpuTarget& target) {
  if (is_nvidia(target.route)) {
    const bool has_redux = compute_capability(target) >= 80;
    return {.has =
                [has_redux](Op op, ir::Type type) {
                  return has_redux && (type == ir::kI32 || type == ir::kU32) &&
                         (op == Op::plane_sum || op == Op::plane_min || op == Op::plane_max);
                },
            .has_shuffle = [](Op, ir::Type, std::optional<ir::Bits>) { return true; },
            .has_one_nan = true};
  }
  const AmdGeneration generation = amd_generation(target);
  if (generation == AmdGeneration::unknown) return {};
  return {.has_shuffle =
              [generation](Op op, ir::Type, std::optional<ir::Bits> amount) {
                return amount && amd_lane_pattern(generation, op, *amount);
              },
          .row_lanes = kAmdRowLanes};
}

GpuProfile profile_of(const GpuTarget& target, Math math) {
  const GpuRoute route = target.route;
  const bool is_llvm = route == GpuRoute::nvptx || route == GpuRoute::amdgpu;
  return {
      .name = target.options.arch,
      .plane_dim = target.plane_dim,
      .segment_bytes = is_nvidia(route) ? 32U : 64U,
      .max_separate_shared_bytes = 48 << 10,
      .source_lines = target.options.source_lines,
      .has_math = !is_llvm || (route == GpuRoute::nvptx && !find_libdevice().empty()),
      .waits_at_branches = !is_nvidia(route),
      .loses_fine_grained_atomics = !is_nvidia(route),
      .interior_tests = target.launch_finds_interior ? InteriorTests::by_launch_or_cube : InteriorTests::by_cube,
      .amd_generation = amd_generation(target),
      .planes = planes_of(target),
      .matrix_units = matrix_units(target, math),
      .has_small_float =
          [capability = compute_capability(target)](Op op, ir::Scalar scalar) {
            if (scalar == ir::Scalar::bf16) return (op == Op::cast || op == Op::fma) && capability >= 80;
            return scalar == ir::Scalar::f16 &&
                   (op == Op::cast || op == Op::add || op == Op::sub || op == Op::mul || op == Op::fma);
          },
      .has = [route](Op op, ir::Type) { return op == Op::atomic_add || (op == Op::packed_dot && is_nvidia(route)); }};
}

std::string compiler_identity(GpuRoute route) {
  if (route == GpuRoute::cuda) return nvrtc_identity();
  if (route == GpuRoute::hip) return hiprtc_identity();
  return route == GpuRoute::amdgpu ? llvm_identity() : llvm_identity() + " " + file_identity(find_libdevice());
}

}  // namespace

VendorKernel prepare_gpu_kernel(const GpuTarget& target, const ir::Function& function,
                                const Specialisation& specialisation, Transcript* transcript) {
  check_cube_limit(function, 1024, target.options.arch);
  check_shared_limit(function, target.max_shared_bytes, target.options.arch);
  VendorKernel kernel{{profile_of(target, function.math), function, specialisation, transcript}, target};
  check_local_limit(kernel.function, target);
  kernel.check_argument_limit(kernel.arguments.bytes, kMaxGpuArgumentBytes);
  if (target.options.source_lines) {
    // LLVM copies paths into comments as they are, and `ptxas` takes only ASCII.
    const ir::Charset charset = target.route == GpuRoute::nvptx ? ir::Charset::ascii : ir::Charset::utf8;
    for (std::string& path : kernel.function.files) path = ir::safe_path(path, charset);
  }
  return kernel;
}

GpuOutput emit_for_route(const VendorKernel& kernel) {
  if (kernel.target.route == GpuRoute::nvptx) return emit_nvptx(kernel);
  if (kernel.target.route == GpuRoute::amdgpu) return emit_amdgpu(kernel);
  const bool is_cuda = kernel.target.route == GpuRoute::cuda;
  GpuOutput output{.source = c_family::print_source(kernel, is_cuda ? c_family::kCuda : c_family::kHip)};
  if (kernel.target.options.stage == GpuStage::source) return output;
  VendorSource source{kernel.symbol, output.source};
  // The source's own products cannot be fused, but NVRTC could still fuse the last one of an inlined math function.
  if (is_cuda && kernel.function.math != Math::fast) source.options.emplace_back("--fmad=false");
  output.image = run_vendor_compiler(std::move(source), kernel.target.route, kernel.target.options);
  return output;
}

std::string run_vendor_compiler(VendorSource source, GpuRoute route, const GpuOptions& options) {
  if (options.source_lines) source.options.emplace_back(is_nvidia(route) ? "-lineinfo" : "-gline-tables-only");
  if (!is_nvidia(route)) std::ranges::copy(hip_options(), std::inserter(source.options, source.options.begin()));
  return using_vendor_compiler(source.text,
                               [&] { return (is_nvidia(route) ? run_nvrtc : run_hiprtc)(source, options); });
}

std::string identity_of(const GpuTarget& target) {
  return fmt::format("{} {} {} {} {} {} {}", language_of(target.route).tag, target.options.arch,
                     static_cast<int>(target.options.stage), target.options.source_lines, target.plane_dim,
                     target.max_shared_bytes, compiler_identity(target.route));
}

GpuCode compile_for_gpu(const GpuTarget& target, const ir::Function& function, const Specialisation& specialisation) {
  const VendorKernel kernel = prepare_gpu_kernel(target, function, specialisation, nullptr);
  GpuOutput output = emit_for_route(kernel);
  GpuCode code{.source = std::move(output.source),
               .shared_bytes = kernel.shared_bytes,
               .entry = {kernel.symbol, kernel.function.cube_dim,
                         kernel.shared_block ? static_cast<std::uint32_t>(kernel.shared_bytes) : 0}};
  if (target.options.stage == GpuStage::source) return code;
  code.image = GpuImage{.bytes = std::move(output.image),
                        .symbol = kernel.symbol,
                        .arguments = kernel.arguments,
                        .block = code.entry.block,
                        .dynamic_shared_bytes = code.entry.dynamic_shared_bytes,
                        .origin = {function, specialisation}};
  if (kernel.interior_box) code.image->interior = InteriorSearch(*kernel.interior_box, code.image->arguments);
  if (kernel.interior_entry) code.image->interior.symbol = kernel.interior_entry->symbol;
  return code;
}

template <GpuRoute kRoute>
CompiledKernel<GpuCompiler<kRoute>> GpuCompiler<kRoute>::compile(const ir::Function& function,
                                                                 const Specialisation& specialisation) const {
  return support::isolated(function.nodes.size(), [&]() -> CompiledKernel<GpuCompiler> {
    GpuCode code = compile_for_gpu(target_, function, specialisation);
    return {.name = function.name,
            .source = std::move(code.source),
            .repr = std::move(code.image),
            .cube_dim = function.cube_dim,
            .shared_mem_bytes = code.shared_bytes,
            .debug_info = DebugInfo{std::string(kLanguage), kernel_id(function, specialisation)}};
  });
}

template class GpuCompiler<GpuRoute::cuda>;
template class GpuCompiler<GpuRoute::nvptx>;
template class GpuCompiler<GpuRoute::hip>;
template class GpuCompiler<GpuRoute::amdgpu>;

}  // namespace kiln::codegen
