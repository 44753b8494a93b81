#include "codegen/targets/spirv/compiler.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <spirv-tools/libspirv.hpp>

#include <algorithm>
#include <bit>

#include "codegen/expansions/planes.hpp"
#include "codegen/explain/transcript.hpp"
#include "codegen/legalise.hpp"
#include "codegen/refusals.hpp"
#include "codegen/registry.hpp"
#include "codegen/targets/spirv/emitter.hpp"
#include "codegen/targets/spirv/planes.hpp"

namespace kiln {
namespace codegen::spirv {
namespace {

using ir::Op;

Target find(const TargetOptions& options) {
  const std::uint32_t width = options.plane_dim == 0 ? 32 : options.plane_dim;
  if (!std::has_single_bit(width) || width < 4 || width > 64)
    throw Error(fmt::format("a plane in SPIR-V has 4, 8, 16, 32 or 64 units, not {}", width));
  return {.back_end = &find_back_end("spirv"),
          .name = "the target",
          .arch = only_arch(options, "vulkan1.3", "SPIR-V"),
          .plane_dim = width,
          .limits = {.cube_y = 128, .inline_argument_bytes = 128},  // Vulkan promises no more than these.
          .workarounds = {
              .divides_by_reciprocal = true, .drops_constant_zeros = true, .compiles_long_clears_slowly = true}};
}

bool supports(const Target& target, const Operation& operation) {
  const Features& has = target.features;
  const Op op = operation.op;
  const ir::Type type = operation.type;
  if (info(op).form == ir::Form::shuffle) return op == Op::plane_shuffle_xor && operation.amount;
  if (info(op).effect == ir::Effect::plane) return is_subgroup_operation(op, type);
  if (type.is_small_float()) {
    return has.float16 && type.scalar == ir::Scalar::f16 &&
           (op == Op::cast || op == Op::add || op == Op::sub || op == Op::mul);
  }
  if (op == Op::atomic_add) {
    const Features::FloatAdds adds = operation.is_in_shared_memory ? has.shared_atomic_adds : has.buffer_atomic_adds;
    return type == ir::kF32 ? adds.f32 : adds.f64;
  }
  if (op == Op::exp || op == Op::log || op == Op::sin || op == Op::cos)
    return type.scalar == ir::Scalar::f32 && operation.math == Math::fast;
  return op == Op::packed_dot || op == Op::clear;
}

// The assembler takes a word after a `!` as it is.
std::string raw_listing(const std::vector<std::uint32_t>& words) {
  constexpr std::size_t kHeaderWords = 5;
  std::string source =
      "; kiln was built with a SPIRV-Tools that predates cooperative matrices. A later spirv-dis reads the binary.\n";
  for (std::span<const std::uint32_t> rest = std::span(words).subspan(kHeaderWords); !rest.empty();
       rest = rest.subspan(rest[0] >> 16))
    source += fmt::format("!{:#x}\n", fmt::join(rest.first(rest[0] >> 16), " !"));
  return source;
}

// Calls `use` with SPIRV-Tools, whose complaint about a module is a fault in kiln.
template <class Use>
void using_spirv_tools(const Use& use) {
  spvtools::SpirvTools tools(SPV_ENV_VULKAN_1_3);
  std::string problem;
  tools.SetMessageConsumer(
      [&](spv_message_level_t, const char*, const spv_position_t&, const char* text) { problem += text; });
  if (!use(tools)) support::internal_error("invalid SPIR-V: " + problem);
}

std::string disassemble(const std::vector<std::uint32_t>& words) {
  // Naming the ids takes a second reading and a table of strings, which outgrows the processor's cache in a module that
  // is too long to read anyway. Its ids stay numbers.
  constexpr std::size_t kMostNamedWords = std::size_t{1} << 17;
  std::uint32_t style = SPV_BINARY_TO_TEXT_OPTION_INDENT;
  if (words.size() <= kMostNamedWords) style |= SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES;
  std::string source;
  using_spirv_tools([&](const spvtools::SpirvTools& tools) { return tools.Disassemble(words, &source, style); });
  return source;
}

Code compile_kernel(const ir::Function& function, const Target& target, const CompileOptions& options) {
  Compiled<SpirvModule> compiled = compile_module(function, target, options);
  const std::vector<std::uint32_t>& words = compiled.repr.words;
  return {std::move(compiled.source),
          {.bytes = std::string(reinterpret_cast<const char*>(words.data()), std::span(words).size_bytes())},
          compiled.shared_bytes};
}

void explain_kernel(const Target& target, const CompileOptions& options) {
  Transcript& transcript = *options.transcript;
  transcript.processor += fmt::format(", planes of {}", target.plane_dim);
  const auto [source, module, shared_bytes] = compile_module(transcript.prepared(), target, options);
  explain_source({"SPIR-V", "spirv", read_listing(source, Marks::spirv)}, shared_bytes, "A Vulkan driver", transcript);
  transcript.resources.push_back({"arguments", fmt::format("{} bytes in {}", module.arguments.bytes,
                                                           module.spills_arguments ? "a buffer" : "push constants")});
}

}  // namespace

Compiled<SpirvModule> compile_module(const ir::Function& function, const Target& target,
                                     const CompileOptions& options) {
  Legalised legalised = legalise(function, target, options);
  const ir::Function& kernel = legalised.kernel;
  Compiled<SpirvModule> compiled{.shared_bytes = check_separate_shared_limit(kernel, target, 1)};
  SpirvModule& module = compiled.repr;
  module.uses_planes = uses_planes(function);
  module.cut_loop_errors = std::move(legalised.cut_loop_errors);
  module.arguments = lay_out_arguments(kernel, Packing::compact, options.specialisation.large_buffers);
  module.spills_arguments = module.arguments.bytes > target.limits.inline_argument_bytes;
  emit_module(kernel, target, options, module);

  const bool tools_can_read =
      !contains(kernel, Op::matrix) || std::string_view(spvSoftwareVersionString()) >= "v2023.4";
  if (tools_can_read && ir::verifies_passes())
    using_spirv_tools([&](const spvtools::SpirvTools& tools) { return tools.Validate(module.words); });
  if (options.wants_source) compiled.source = tools_can_read ? disassemble(module.words) : raw_listing(module.words);
  return compiled;
}

extern constexpr BackEnd kBackEnd{
    .name = "spirv",
    .language = SpirvCompiler::kLanguage,
    .extension = SpirvCompiler::kExtension,
    .arch_prefix = "vulkan",
    .find = find,
    .supports = supports,
    .compile = compile_kernel,
    .explain = explain_kernel,
    .lowering = {.planes = Lowering::Planes::full_subgroups},
    .feature_names = {.float64 = "f64 (shaderFloat64)",
                      .int64 = "64-bit integers (shaderInt64)",
                      .buffer_atomics64 = "64-bit atomics (shaderBufferInt64Atomics)",
                      .shared_atomics64 = "64-bit shared atomics (shaderSharedInt64Atomics)",
                      .subgroups = "subgroup operations"},
};

}  // namespace codegen::spirv

SpirvCompiler::SpirvCompiler(const Options& options)
    : target_(codegen::spirv::find({.plane_dim = options.plane_dim})), source_lines_(options.source_lines) {
  target_.features = options.features;
}

CompiledKernel<SpirvCompiler> SpirvCompiler::compile(const ir::Function& function,
                                                     const Specialisation& specialisation) const {
  return codegen::compile_publicly<SpirvCompiler>(function, specialisation, [&] {
    return codegen::spirv::compile_module(function, target_,
                                          {.specialisation = specialisation, .source_lines = source_lines_});
  });
}

}  // namespace kiln
