#include <kiln/targets/spirv.hpp>
#include <kiln/support/error.hpp>
#include "codegen/expansions/clears.hpp"
#include "ir/passes/matrices/expand_matrices.hpp"
#include "codegen/workarounds/padding.hpp"
#include "codegen/expansions/planes.hpp"
#include "codegen/expansions/positions.hpp"
#include "ir/passes/expand_reports.hpp"
#include "codegen/workarounds/varying.hpp"
#include "codegen/workarounds/zeros.hpp"
#include <kiln/support/isolated.hpp>
#include "ir/pipeline.hpp"

#include <fmt/format.h>
#include <spirv-tools/libspirv.hpp>

#include <algorithm>
#include <bit>

#include "codegen/explain/emulation.hpp"
#include "codegen/explain/remarks.hpp"
#include "codegen/shader_arithmetic.hpp"
#include "codegen/workarounds/control_flow.hpp"
#include "codegen/targets/spirv/emitter.hpp"
#include "codegen/targets/spirv/planes.hpp"
#include <fmt/ranges.h>

namespace kiln {
namespace codegen::spirv {
namespace {

using ir::Op;

ShaderArithmetic arithmetic_of(const SpirvFeatures& has) {
  const auto has_half = [&has](Op op, ir::Scalar scalar) {
    return has.float16 && scalar == ir::Scalar::f16 &&
           (op == Op::cast || op == Op::add || op == Op::sub || op == Op::mul);
  };
  const auto has_atomic = [&has](Op op, const ir::Resource& array) {
    const auto adds = array.space == ir::Space::shared ? has.shared_atomic_adds : has.buffer_atomic_adds;
    return op == Op::atomic_add && (array.type == ir::kF32 ? adds.f32 : adds.f64);
  };
  return {.small_floats = has_half,
          .float_atomics = has_atomic,
          .has_packed_dot = true,
          .has_wide_types = has.float64 && has.int64,
          .fuses_fma = has.fuses_fma,
          .rounds_f64 = has.rounds_f64,
          .respects_zeros = has.respects_zeros};
}

// Notes in `module` what the lowered function has to report.
ir::Function lower(const ir::Function& function, bool large_buffers, const SpirvCompiler::Options& options,
                   SpirvModule& module, Transcript* transcript) {
  const SpirvFeatures& has = options.features;
  const CubeDim cube = function.cube_dim;
  const bool is_padded =
      module.uses_planes || (!has.stops_spare_lanes && has_spare_lanes_at_barriers(function, options.plane_dim)) ||
      spare_lanes_may_spend_trips(function, options.plane_dim, has.control_flow) ||
      (!has.masks_uniform_loads && cube.x == 1) || (!has.takes_uniform_operands && cube.units() == 1);
  // Vulkan promises no more than this along y and z.
  const bool is_one_row = is_padded || cube.y > 128 || cube.z > 64;
  const bool has_partial_plane = module.uses_planes && cube.units() % options.plane_dim != 0;
  const std::uint32_t multiple = is_padded ? options.plane_dim : 1;

  std::vector<ir::MatrixInstruction> instructions;
  for (const MatrixShape& shape : has.matrix_shapes) instructions.push_back({shape});

  ir::Pipeline pipeline(function, watch(transcript, function));
  pipeline.run("expand_reports", ir::expand_reports);
  pipeline.run("expand_matrices", ir::expand_matrices, options.plane_dim, instructions);
  if (has_partial_plane) pipeline.run("mark_plane_branches", ir::mark_plane_branches);
  pipeline.run("expand_planes", ir::expand_planes, options.plane_dim,
               ir::PlaneSupport{.has = is_subgroup_operation, .has_shuffle = ir::is_constant_butterfly});
  pipeline.run("expand_positions", ir::expand_positions, ir::PositionBasis{.linear_units = is_one_row});
  optimise(pipeline, large_buffers);
  remark_on_guards(pipeline.function(), transcript);
  remark_on_gpu_kernel(pipeline.function(), {options.plane_dim, 32}, transcript);
  pipeline.run("expand_long_clears", ir::expand_long_clears);
  expand_shader_arithmetic(pipeline, arithmetic_of(has));
  if (!has.merges_bits) pipeline.run("hide_masks", ir::hide_masks);
  if (!has.shifts_products) pipeline.run("hide_shifted_products", ir::hide_shifted_products);
  if (!has.folds_signed_integers) pipeline.run("hide_signed_integers", ir::hide_signed_integers);
  module.cut_loop_errors = limit_control_flow(pipeline, options.device_name, has.control_flow);
  if (is_one_row) {
    pipeline.run("pad_cube", has_partial_plane ? ir::pad_last_plane : ir::pad_cube,
                 static_cast<std::uint32_t>((cube.units() + multiple - 1) / multiple * multiple));
  }
  tidy(pipeline);
  if (!has.folds_wide_shifts) pipeline.run("hide_shift_counts", ir::hide_shift_counts);
  if (!has.masks_uniform_loads) pipeline.run("hide_uniform_indices", ir::hide_uniform_indices);
  if (!has.takes_uniform_operands) pipeline.run("hide_uniform_operands", ir::hide_uniform_operands);
  check_nesting(pipeline.function(), options.device_name, has.control_flow);
  return pipeline.take();
}

// SPIR-V cannot give two arrays the same storage.
std::uint64_t shared_bytes(const ir::Function& function) {
  std::uint64_t bytes = 0;
  for (const ir::Resource& resource : function.resources) {
    if (resource.space == ir::Space::shared) bytes += resource.bytes();
  }
  return bytes;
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

std::string disassemble(const std::vector<std::uint32_t>& words, bool has_matrices) {
  if (has_matrices && std::string_view(spvSoftwareVersionString()) < "v2023.4") return raw_listing(words);
  spvtools::SpirvTools tools(SPV_ENV_VULKAN_1_3);
  std::string problem;
  tools.SetMessageConsumer(
      [&](spv_message_level_t, const char*, const spv_position_t&, const char* text) { problem += text; });
  std::string source;
  // Naming the ids takes a second reading and a table of strings, which outgrows the processor's cache in a module that
  // is too long to read anyway. Its ids stay numbers.
  constexpr std::size_t kMostNamedWords = std::size_t{1} << 17;
  std::uint32_t style = SPV_BINARY_TO_TEXT_OPTION_INDENT;
  if (words.size() <= kMostNamedWords) style |= SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES;
  if ((ir::verifies_passes() && !tools.Validate(words)) || !tools.Disassemble(words, &source, style)) {
    support::internal_error("invalid SPIR-V: " + problem);
  }
  return source;
}

SpirvCompiler::Options completed(SpirvCompiler::Options options) {
  std::uint32_t& width = options.plane_dim;
  if (width == 0) width = 32;
  if (!std::has_single_bit(width) || width < 4 || width > 64) {
    throw Error(fmt::format("a plane in SPIR-V has 4, 8, 16, 32 or 64 units, not {}", width));
  }
  return options;
}

CompiledKernel<SpirvCompiler> compile(const ir::Function& function, const Specialisation& specialisation,
                                      const SpirvCompiler::Options& options, Transcript* transcript) {
  check_cube_limit(function, 1024, "a GPU");
  SpirvModule module{.uses_planes = uses_planes(function)};
  const ir::Function lowered = lower(function, specialisation.large_buffers, options, module, transcript);
  if (transcript != nullptr) remark_on_slow_operations(lowered, *transcript);
  module.arguments = lay_out_arguments(lowered, Packing::compact, specialisation.large_buffers);
  module.spills_arguments = module.arguments.bytes > options.features.push_constant_bytes;
  emit_module(lowered, specialisation, options, module);
  std::string source = disassemble(module.words, std::ranges::count(lowered.nodes, Op::matrix, &ir::Node::op) > 0);
  return {.name = function.name,
          .source = std::move(source),
          .repr = std::move(module),
          .cube_dim = function.cube_dim,
          .shared_mem_bytes = shared_bytes(lowered),
          .debug_info = DebugInfo{std::string(SpirvCompiler::kLanguage), kernel_id(function, specialisation)}};
}

}  // namespace
}  // namespace codegen::spirv

SpirvCompiler::SpirvCompiler(Options options) : options_(codegen::spirv::completed(std::move(options))) {}

CompiledKernel<SpirvCompiler> SpirvCompiler::compile(const ir::Function& function,
                                                     const Specialisation& specialisation) const {
  return support::isolated(function.nodes.size(),
                      [&] { return codegen::spirv::compile(function, specialisation, options_, nullptr); });
}

void codegen::explain_for_spirv(SpirvCompiler::Options options, const Specialisation& specialisation,
                                Transcript& transcript) {
  options = spirv::completed(std::move(options));
  options.source_lines = true;
  transcript.processor = fmt::format("vulkan1.3, planes of {}", options.plane_dim);
  const auto kernel = spirv::compile(transcript.prepared(), specialisation, options, &transcript);
  transcript.code.push_back({"SPIR-V", "spirv", read_listing(kernel.source, Marks::spirv)});
  transcript.resources = {{"shared memory", fmt::format("{} bytes", kernel.shared_mem_bytes)},
                          {"arguments", fmt::format("{} bytes in {}", kernel.repr->arguments.bytes,
                                                    kernel.repr->spills_arguments ? "a buffer" : "push constants")}};
  transcript.resources_by = "kiln";
  transcript.gaps.emplace_back(
      "A Vulkan driver makes the machine code, and so decides the registers and the occupancy.");
}

}  // namespace kiln
