#include "codegen/targets/wgsl/compiler.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>

#include "codegen/expansions/widening.hpp"
#include "codegen/explain/transcript.hpp"
#include "codegen/legalise.hpp"
#include "codegen/passes.hpp"
#include "codegen/refusals.hpp"
#include "codegen/registry.hpp"
#include "codegen/targets/wgsl/bindings.hpp"
#include "codegen/targets/wgsl/emitter.hpp"
#include "codegen/targets/wgsl/uniformity.hpp"

namespace kiln {
namespace codegen::wgsl {
namespace {

using ir::Op;

Target find(const TargetOptions& options) {
  const std::uint32_t width = options.plane_dim == 0 ? 4 : options.plane_dim;
  if (!std::has_single_bit(width) || width < 4 || width > 32)
    throw Error(fmt::format("a plane in WGSL has 4, 8, 16 or 32 units, not {}", width));
  return {.back_end = &find_back_end("wgsl"),
          .name = "the target",
          .arch = only_arch(options, "webgpu", "WGSL"),
          .plane_dim = width,
          // WGSL allows 127 levels of nesting, but Chromium counts a statement and its braces as two.
          .limits = {.cube_y = 256, .nesting = 63},
          .features = expressible({}),
          .workarounds = {.divides_by_reciprocal = true, .drops_constant_zeros = true, .reassociates = true}};
}

bool supports(const Target& /*target*/, const Operation& operation) {
  const Op op = operation.op;
  const ir::Type type = operation.type;
  if (op == Op::plane_shuffle_xor) return operation.amount && type.width() < 64;
  if (op == Op::plane_any || op == Op::plane_all) return type == ir::kBool;
  if (op == Op::exp || op == Op::log || op == Op::sin || op == Op::cos)
    return type.scalar == ir::Scalar::f32 && operation.math == Math::fast;
  return op == Op::clear;
}

ir::Function with_uniformity_proved(const ir::Function& function, const PassContext& context) {
  return prove_uniformity(function, find_read_bindings(function, place_arrays(function, context.options)));
}

ir::Function in_words(const ir::Function& function, const PassContext& context) {
  return expand_to_words(function, place_arrays(function, context.options), !context.options.binding_of.empty());
}

ir::Function with_wide_integers(const ir::Function& function, const PassContext& /*context*/) {
  return widen_integers(function);
}

constexpr auto kMemoryPasses = std::to_array<Pass>({
    {"prove_uniformity", with_uniformity_proved, "scalarise_lines"},
    {"expand_to_words", in_words, "scalarise_lines"},
    {"widen_integers", with_wide_integers, "expand_to_words"},
});

// A binding has less than 4 GiB, so only one of narrow numbers can be large. Any other kernel is spared 64-bit
// integers.
bool has_large_buffers(const ir::Function& function, const Specialisation& specialisation) {
  return specialisation.large_buffers && std::ranges::any_of(function.resources, [](const ir::Resource& resource) {
           return resource.space == ir::Space::buffer && resource.type.width() < 32;
         });
}

Code compile_kernel(const ir::Function& function, const Target& target, const CompileOptions& options) {
  Compiled<WgslInterface> compiled = compile_shader(function, target, options);
  return {std::move(compiled.source), {}, compiled.shared_bytes};
}

void explain_kernel(const Target& target, const CompileOptions& options) {
  Transcript& transcript = *options.transcript;
  transcript.processor += fmt::format(", planes of {}", target.plane_dim);
  const auto [source, interface, shared_bytes] = compile_shader(transcript.prepared(), target, options);
  explain_source({"WGSL", "wgsl", read_listing(source, Marks::c_family)}, shared_bytes, "A WebGPU driver", transcript);
  transcript.resources.push_back({"buffers", fmt::format("{} storage bindings", interface.bindings.size())});
  transcript.resources.push_back({"arguments", fmt::format("{} bytes in a uniform buffer", interface.arguments.bytes)});
}

}  // namespace

Features expressible(Features features) {
  features.float64 &= features.int64;  // Its expansions work on the bits.
  features.buffer_atomics64 = features.shared_atomics64 = false;
  features.cube_fences = features.device_fences = false;
  features.keeps_special_floats = features.keeps_subnormals = false;
  features.matrix_shapes.clear();
  if (features.plane_barrier == Features::PlaneBarrier::native) features.plane_barrier = Features::PlaneBarrier::absent;
  return features;
}

Compiled<WgslInterface> compile_shader(const ir::Function& function, const Target& target,
                                       const CompileOptions& given) {
  CompileOptions options = given;
  options.specialisation.large_buffers = has_large_buffers(function, given.specialisation);
  Legalised legalised = legalise(function, target, options);
  const ir::Function& kernel = legalised.kernel;
  WgslInterface interface = find_interface(kernel, target, options, std::move(legalised.cut_loop_errors));
  check_argument_limit(kernel, target, interface.arguments.bytes);
  // WebGPU counts each shared array in steps of 16 bytes.
  const std::uint64_t shared_bytes = check_separate_shared_limit(kernel, target, 16);
  std::string source = print_shader(kernel, interface, target, options.source_lines);
  return {std::move(source), std::move(interface), shared_bytes};
}

extern constexpr BackEnd kBackEnd{
    .name = "wgsl",
    .language = WgslCompiler::kLanguage,
    .extension = WgslCompiler::kExtension,
    .arch_prefix = "webgpu",
    .find = find,
    .supports = supports,
    .compile = compile_kernel,
    .explain = explain_kernel,
    .lowering = {.planes = Lowering::Planes::part_subgroups, .memory_passes = kMemoryPasses},
};

}  // namespace codegen::wgsl

WgslCompiler::WgslCompiler(Options options)
    : target_(codegen::wgsl::find({.plane_dim = options.plane_dim})), options_(std::move(options)) {
  target_.features = codegen::wgsl::expressible(options_.features);
}

CompiledKernel<WgslCompiler> WgslCompiler::compile(const ir::Function& function,
                                                   const Specialisation& specialisation) const {
  return codegen::compile_publicly<WgslCompiler>(function, specialisation, [&] {
    return codegen::wgsl::compile_shader(
        function, target_,
        {.specialisation = specialisation, .source_lines = options_.source_lines, .binding_of = options_.binding_of});
  });
}

}  // namespace kiln
