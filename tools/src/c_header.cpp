#include "c_header.hpp"

#include <kiln/runtime/narrow_uses.hpp>

#include <fmt/format.h>

#include <array>

namespace kiln::tools {
namespace {

constexpr std::string_view kTemplate =
    R"(/* Launches the kernel {name}, which kiln compiled for {arch}. Link its object file, and -lm.
 *
 * A cube has {cube_x} x {cube_y} x {cube_z} units. A buffer's length counts scalars.{assumptions}
 * Each function gives NULL, or else says why it could not run the kernel. */
#ifndef KILN_KERNEL_{name}_H
#define KILN_KERNEL_{name}_H

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#ifdef __cplusplus
extern "C"
#endif
void {symbol}(const uint64_t* arguments, const uint32_t* cube_count, uint64_t first, uint64_t end, void* scratch);

/* Runs one of `parts` equal parts of the grid on this thread. Other threads may run the others. */
static inline const char* {name}_launch_part(
    uint32_t part, uint32_t parts, uint32_t cubes_x, uint32_t cubes_y, uint32_t cubes_z{parameters}) {{
  const uint32_t grid[3] = {{cubes_x, cubes_y, cubes_z}};
  const uint64_t cubes = (uint64_t)cubes_x * cubes_y * cubes_z;
  uint64_t words[{words}] = {{0}};
  uint64_t share, rest, first;
  char* scratch;
  if (part >= parts) return "there is no such part";
  if (cubes_x == 0 || cubes_y == 0 || cubes_z == 0) return NULL;
  if ((uint64_t)cubes_x * cubes_y > INT64_MAX / {units}u / cubes_z) return "the grid has too many units";
{body}
  scratch = (char*)malloc({scratch}u + {alignment}u);
  if (scratch == NULL) return "out of memory";
  share = cubes / parts;
  rest = cubes % parts;
  first = part * share + (part < rest ? part : rest);
  if (part < rest) ++share;
  if (share > 0) {symbol}(words, grid, first, first + share, scratch + ({alignment}u - (uintptr_t)scratch % {alignment}u));
  free(scratch);
  return NULL;
}}

#ifdef _OPENMP
#include <omp.h>
#endif

/* Runs the whole grid: on OpenMP's threads if this is compiled with them, and otherwise on this one. */
static inline const char* {name}_launch(uint32_t cubes_x, uint32_t cubes_y, uint32_t cubes_z{parameters}) {{
#ifdef _OPENMP
  const char* failure = NULL;
#pragma omp parallel
  {{
    const char* own = {name}_launch_part((uint32_t)omp_get_thread_num(), (uint32_t)omp_get_num_threads(),
        cubes_x, cubes_y, cubes_z{arguments});
    if (own != NULL) {{
#pragma omp critical
      failure = own;
    }}
  }}
  return failure;
#else
  return {name}_launch_part(0, 1, cubes_x, cubes_y, cubes_z{arguments});
#endif
}}

#endif
)";

// A small float is given as its bits.
std::string c_type(ir::Type type) {
  if (type.is_bool()) return "bool";
  if (type.is_float() && !type.is_small_float()) return type.width() == 32 ? "float" : "double";
  return fmt::format("{}int{}_t", type.is_signed() ? "" : "u", type.width());
}

class Wrapper {
 public:
  explicit Wrapper(const codegen::Origin& origin) : function_(origin.function.get()) {
    for (const ir::Resource& resource : function_->resources) {
      if (!resource.is_parameter()) continue;
      // The number keeps it from being a keyword, a macro or one of the wrapper's own names.
      const std::string name = codegen::safe_name(
          fmt::format("arg{}{}{}", values_.size() + 1, resource.name.empty() ? "" : "_", resource.name));
      resource.space == ir::Space::buffer ? add_buffer(resource, name, origin.specialisation)
                                          : add_value(resource, name);
    }
    const runtime::NarrowUses narrow(*function_);
    for (const runtime::NarrowUses::Use& use : narrow.uses()) check_fits(use);
  }

  std::string parameters;
  std::string arguments;
  std::string body;
  u32 words = 0;

 private:
  void add_buffer(const ir::Resource& buffer, const std::string& name, const Specialisation& assumed) {
    const u32 lanes = buffer.type.lanes;
    const std::string length = name + "_length";
    parameters += fmt::format(",\n    {}{}* {}, uint64_t {}", buffer.read_only ? "const " : "", c_type(buffer.type),
                              name, length);
    arguments += fmt::format(", {}, {}", name, length);
    if (lanes > 1)
      refuse_if(fmt::format("{} % {} != 0", length, lanes), fmt::format("{} is not a multiple of {}", length, lanes));
    if (!assumed.large_buffers) refuse_if(length + " > (1u << 30)", length + " is more than it was compiled for");
    values_.push_back(lanes > 1 ? fmt::format("{} / {}", length, lanes) : length);
    body += fmt::format("  words[{}] = (uintptr_t){};\n  words[{}] = {};\n", words, name, words + 1, values_.back());
    words += 2;
  }

  void add_value(const ir::Resource& value, const std::string& name) {
    parameters += fmt::format(",\n    {} {}", c_type(value.type), name);
    arguments += ", " + name;
    values_.push_back(name);
    body += fmt::format("  memcpy(&words[{0}], &{1}, sizeof {1});\n", words++, name);
  }

  void check_fits(const runtime::NarrowUses::Use& use) {
    if (has_resource(use.op)) {
      refuse_if(values_[use.slot] + " > UINT32_MAX",
                values_[use.slot] + " overflows the u32 that the kernel reads it as");
      return;
    }
    const std::optional<u64> most = use.most_cubes(function_->cube_dim);
    if (!most) return;
    constexpr std::array kCounts{"cubes_x", "cubes_y", "cubes_z", "cubes"};
    refuse_if(fmt::format("{} > {}u", kCounts[static_cast<std::size_t>(use.axis)], *most),
              fmt::format("{} overflows the u32 that the kernel reads it as", info(use.op).name));
  }

  void refuse_if(std::string_view condition, std::string_view why) {
    body += fmt::format("  if ({}) return \"{}\";\n", condition, why);
  }

  const ir::Function* function_;
  std::vector<std::string> values_;  // Of each parameter: a buffer's length in lines, or else itself.
};

std::string assumptions_of(const Specialisation& assumed) {
  if (assumed.buffers.empty()) return "";
  return fmt::format("{}{}", assumed.buffers[0].exclusive ? "\n * No buffer may overlap another." : "",
                     assumed.buffers[0].aligned ? "\n * Each buffer must be aligned to its line." : "");
}

}  // namespace

std::string c_header_for(const codegen::CpuObject& object, const std::string& arch) {
  const ir::Function& function = *object.origin.function;
  walk(function, [&](ir::Id, const ir::Node& node) {
    if (info(node.op).effect == ir::Effect::reports)
      fail(function, node.location, "`print` and `assert_` need kiln's runtime, so a library cannot have them");
  });
  const Wrapper wrapper(object.origin);
  const CubeDim cube = function.cube_dim;
  using fmt::arg;
  return fmt::format(fmt::runtime(kTemplate), arg("name", codegen::safe_name(function.name)), arg("arch", arch),
                     arg("cube_x", cube.x), arg("cube_y", cube.y), arg("cube_z", cube.z), arg("units", cube.units()),
                     arg("assumptions", assumptions_of(object.origin.specialisation)), arg("symbol", object.symbol),
                     arg("parameters", wrapper.parameters), arg("arguments", wrapper.arguments),
                     arg("words", std::max(wrapper.words, 1U)), arg("body", wrapper.body),
                     arg("scratch", object.scratch_bytes), arg("alignment", codegen::kCpuScratchAlignment));
}

}  // namespace kiln::tools
