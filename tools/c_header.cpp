#include "tools/c_header.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <fstream>

#include "codegen/targets/cpu/jit/loader.hpp"
#include "runtime/launch/launch_rules.hpp"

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
void {symbol}(const uint64_t* arguments, const uint32_t* cube_count, uint64_t first, uint64_t end, void* scratch,
    uint64_t stack_offset);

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
  if (share > 0)
    {symbol}(words, grid, first, first + share, scratch + ({alignment}u - (uintptr_t)scratch % {alignment}u), {stack_offset}u);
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
  explicit Wrapper(const codegen::Origin& origin) {
    for (const ir::Resource& resource : origin.function->resources) {
      if (!resource.is_parameter()) continue;
      // The number keeps it from being a keyword, a macro or one of the wrapper's own names.
      const std::string name = codegen::safe_name(
          fmt::format("arg{}{}{}", slots_.size() + 1, resource.name.empty() ? "" : "_", resource.name));
      resource.space == ir::Space::buffer ? add_buffer(resource, name) : add_value(resource, name);
    }
    for (const auto& rule : runtime::assumption_rules(*origin.function, origin.specialisation)) check(rule);
    for (const auto& rule : runtime::narrow_read_rules(*origin.function)) check(rule);
  }

  std::string parameters;
  std::string arguments;
  std::string body;
  u32 words = 0;

 private:
  struct Slot {
    std::string name;
    std::string lines;  // A buffer's length.
    const ir::Resource* resource;
  };

  void add_buffer(const ir::Resource& buffer, const std::string& name) {
    const u32 lanes = buffer.type.lanes;
    const std::string length = name + "_length";
    parameters += fmt::format(",\n    {}{}* {}, uint64_t {}", buffer.read_only ? "const " : "", c_type(buffer.type),
                              name, length);
    arguments += fmt::format(", {}, {}", name, length);
    if (lanes > 1)
      refuse_if(fmt::format("{} % {} != 0", length, lanes), fmt::format("{} is not a multiple of {}", length, lanes));
    slots_.push_back({name, lanes > 1 ? fmt::format("{} / {}", length, lanes) : length, &buffer});
    body +=
        fmt::format("  words[{}] = (uintptr_t){};\n  words[{}] = {};\n", words, name, words + 1, slots_.back().lines);
    words += 2;
  }

  void add_value(const ir::Resource& value, const std::string& name) {
    parameters += fmt::format(",\n    {} {}", c_type(value.type), name);
    arguments += ", " + name;
    slots_.push_back({name, "", &value});
    body += fmt::format("  memcpy(&words[{0}], &{1}, sizeof {1});\n", words++, name);
  }

  void check(const runtime::LaunchRule& rule) {
    using Kind = runtime::LaunchRule::Kind;
    if (rule.kind == Kind::most_cubes) {
      constexpr std::array kCounts{"cubes_x", "cubes_y", "cubes_z", "cubes"};
      refuse_if(fmt::format("{} > {}u", kCounts[static_cast<std::size_t>(rule.axis)], rule.limit), rule.why_refused);
      return;
    }
    const Slot& slot = slots_[rule.slot];
    const auto refuse = [&](const std::string& condition) {
      refuse_if(condition, slot.name + ": " + rule.why_refused);
    };
    switch (rule.kind) {
      case Kind::most_lines: refuse(fmt::format("{} > {}u", slot.lines, rule.limit)); break;
      case Kind::most_value: refuse(fmt::format("{} > {}u", slot.name, rule.limit)); break;
      case Kind::most_scalars: refuse(fmt::format("{}_length > {}u", slot.name, rule.limit)); break;
      case Kind::aligned:
        refuse(fmt::format("{0}_length != 0 && (uintptr_t){0} % {1}u != 0", slot.name, rule.limit));
        break;
      case Kind::exclusive: check_exclusive(slot, slot.name + ": " + rule.why_refused); break;
      case Kind::most_cubes:
      case Kind::coarse_grained: break;  // A CPU's atomics work in any memory.
    }
  }

  // Buffers that are only read may overlap without harm.
  void check_exclusive(const Slot& buffer, const std::string& why) {
    if (!has_extents_) declare_extents();
    body += fmt::format(R"(  for (other = 0; other < {0}; ++other) {{
    if (other != {1} && (all[other].is_written || all[{1}].is_written) && all[other].start < all[other].end &&
        all[{1}].start < all[{1}].end && all[other].start < all[{1}].end && all[{1}].start < all[other].end)
      return "{2}";
  }}
)",
                        slots_.size(), &buffer - slots_.data(), why);
  }

  void declare_extents() {
    has_extents_ = true;
    body += "  int other;\n  const struct { uint64_t start, end; int is_written; } all[] = {\n";
    for (const Slot& slot : slots_) {
      body += slot.resource->space != ir::Space::buffer
                  ? "      {0, 0, 0},\n"
                  : fmt::format("      {{(uintptr_t){0}, (uintptr_t){0} + {0}_length * sizeof *{0}, {1}}},\n",
                                slot.name, slot.resource->read_only ? 0 : 1);
    }
    body += "  };\n";
  }

  void refuse_if(std::string_view condition, std::string_view why) {
    body += fmt::format("  if ({}) return \"{}\";\n", condition, why);
  }

  std::vector<Slot> slots_;
  bool has_extents_ = false;
};

// A recording may have a fact for only some of its buffers.
std::string assumptions_of(const Specialisation& assumed) {
  const auto describe = [&](bool Specialisation::BufferFacts::* fact, std::string_view of_all,
                            std::string_view of_some) {
    std::vector<std::size_t> numbers;
    for (std::size_t index = 0; index < assumed.buffers.size(); ++index) {
      if (assumed.buffers[index].*fact) numbers.push_back(index + 1);
    }
    if (numbers.empty()) return std::string();
    if (numbers.size() == assumed.buffers.size()) return fmt::format("\n * {}", of_all);
    return fmt::format("\n * These buffers, counting from 1, {}: {}.", of_some, fmt::join(numbers, ", "));
  };
  return describe(&Specialisation::BufferFacts::exclusive, "No buffer may overlap another.", "may overlap no other") +
         describe(&Specialisation::BufferFacts::aligned, "Each buffer must be aligned to its line.",
                  "must be aligned to their lines");
}

}  // namespace

std::string c_header_for(const codegen::StandaloneKernel& kernel, const codegen::Origin& origin,
                         const std::string& arch) {
  const ir::Function& function = *origin.function;
  walk(function, [&](ir::Id, const ir::Node& node) {
    if (info(node.op).effect == ir::Effect::reports)
      fail(function, node.location, "`print` and `assert_` need kiln's runtime, so a library cannot have them");
  });
  const Wrapper wrapper(origin);
  const CubeDim cube = function.cube_dim;
  using fmt::arg;
  return fmt::format(fmt::runtime(kTemplate), arg("name", codegen::safe_name(function.name)), arg("arch", arch),
                     arg("cube_x", cube.x), arg("cube_y", cube.y), arg("cube_z", cube.z), arg("units", cube.units()),
                     arg("assumptions", assumptions_of(origin.specialisation)), arg("symbol", kernel.symbol),
                     arg("parameters", wrapper.parameters), arg("arguments", wrapper.arguments),
                     arg("words", std::max(wrapper.words, 1U)), arg("body", wrapper.body),
                     arg("scratch", kernel.scratch_bytes), arg("stack_offset", kernel.stack_offset),
                     arg("alignment", codegen::kCpuScratchAlignment));
}

bool is_c_header(const std::filesystem::path& path) {
  std::array<char, 256> line{};
  if (std::error_code missing; is_regular_file(path, missing)) std::ifstream(path).getline(line.data(), line.size());
  const std::string_view first = line.data();
  return first.starts_with("/* Launches the kernel ") &&
         first.find(", which kiln compiled for ") != std::string_view::npos;
}

}  // namespace kiln::tools
