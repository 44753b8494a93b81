// Each back end's sources in an exported package.
#include <kiln/codegen/gpu_compiler.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "codegen/registry.hpp"
#include "codegen/targets/cpu/standalone.hpp"
#include "codegen/targets/hip/hiprtc.hpp"
#include "package_templates.hpp"
#include "tools/package/export.hpp"

namespace kiln::tools {
namespace {

struct Specialised {
  Specialised(const ir::Function& kernel, const Copy& copy, std::string_view variant)
      : function(kernel),
        // A framework's allocator may hand out managed memory, and the package does not ask the driver.
        assumed(codegen::assume_of_buffers(
            kernel, {.exclusive = copy.is_usual, .aligned = copy.is_usual, .fine_grained = true}, !copy.is_usual)) {
    // A symbol keeps only the start of a long name.
    function.name = fmt::format("{}{}_{}", variant, copy.name, kernel.name);
  }

  ir::Function function;
  Specialisation assumed;
};

#ifdef KILN_HAS_CPU
struct Processor {
  const char* macro;
  const char* arch;
  const char* prefix;
  const char* test;  // At run time. Null for the least of its family, which comes last.
};

constexpr std::array kProcessors{Processor{"__x86_64__", "x86-64-v4", "avx512_", "has_x86_64_v4()"},
                                 Processor{"__x86_64__", "x86-64-v3", "avx2_", "has_x86_64_v3()"},
                                 Processor{"__x86_64__", "x86-64", "sse_", nullptr},
                                 Processor{"__aarch64__", "aarch64", "neon_", nullptr}};

// Both are in vector instructions. The first is the least work that pays for one more thread. The second is about twice
// the time that the caller loses by waking workers that have gone to sleep.
constexpr std::uint64_t kThreadCost = 1 << 14;
constexpr std::uint64_t kPoolCost = 1 << 17;

// A C++ compiler could not vectorise across units, so the source is kiln's own assembly, which any of them takes.
std::string cpu_source(const ir::Function& kernel) {
  std::string code;
  std::string choice;
  for (const Processor& processor : kProcessors) {
    Strings entries;
    code += fmt::format("#ifdef {}\n", processor.macro);
    for (const Copy& copy : kCopies) {
      const Specialised own(kernel, copy, processor.prefix);
      const codegen::StandaloneKernel made = compile_standalone({.arch = processor.arch}, own.function, own.assumed,
                                                                codegen::StandaloneKernel::Form::assembly);
      code += fmt::format("extern \"C\" CpuEntry {};\nasm(R\"kiln(\n{})kiln\");\n", made.symbol, made.code);
      const std::uint64_t cube_cost = std::max<std::uint64_t>(made.cube_cost.value_or(UINT64_MAX), 1);
      entries.push_back(fmt::format("CpuCode{{{}, {}, {}, {}, {}}}", made.symbol, made.scratch_bytes, made.stack_offset,
                                    1 + (kThreadCost / cube_cost), 1 + (kPoolCost / cube_cost)));
    }
    code += "#endif\n\n";
    choice +=
        fmt::format("#ifdef {}\n  {}return run_on_cpu(call.is_usual ? {}, call.words.data(), call.grid);\n#endif\n",
                    processor.macro, processor.test != nullptr ? fmt::format("if ({}) ", processor.test) : "",
                    fmt::join(entries, " : "));
  }
  return fmt::format(
      R"(// Written by kiln package export: {0} for each instruction set. The code that chooses is at the end.
#if !defined(__linux__) || !(defined(__x86_64__) || defined(__aarch64__))
#error "These kernels are for Linux, on x86-64 or AArch64."
#endif

#include "../call.h"
#include "../cpu_launch.h"

namespace kernels {{

{1}const char* run_{0}(Call& call) {{
{2}}}

}}  // namespace kernels
)",
      kernel.name, code, choice);
}
#endif

struct Architecture {
  std::string name;  // As a manifest has it.
  std::string target;
  std::string test;  // For the preprocessor, while device code is compiled.
};

// Gives the architectures that take the kernel. Most get the same source, which is then written once.
Strings add_gpu_source(const ir::Function& kernel, std::string_view back_end,
                       const std::vector<Architecture>& architectures, std::string& source) {
  Strings accepted;
  Strings entries;
  std::string code;
  for (const Copy& copy : kCopies) {
    const Specialised own(kernel, copy, "");
    std::vector<std::pair<std::string, Strings>> texts;  // With their tests.
    codegen::Code made;
    std::uint32_t shared_bytes = 0;
    std::pair<std::uint64_t, std::string> refusal;  // Of the GPU with the most shared memory.
    accepted.clear();
    for (const Architecture& architecture : architectures) {
      const codegen::Target target = codegen::find_target(back_end, {architecture.target});
      try {
        made = compile(own.function, target, {.specialisation = own.assumed, .stage = codegen::Stage::source});
      } catch (const Error& error) {
        if (target.limits.shared_bytes > refusal.first) refusal = {target.limits.shared_bytes, error.what()};
        continue;
      }
      accepted.push_back(architecture.name);
      shared_bytes = std::max(shared_bytes, made.repr.entry.dynamic_shared_bytes);
      const std::string text = made.source.substr(made.source.find('\n'));
      auto same = std::ranges::find(texts, text, &decltype(texts)::value_type::first);
      if (same == texts.end()) same = texts.insert(same, {text, {}});
      same->second.push_back(architecture.test);
    }
    if (accepted.empty()) throw Error(refusal.second);
    code += fmt::format("namespace {}_{} {{\n", copy.name, kernel.name);
    for (std::size_t index = 0; index + 1 < texts.size(); ++index)
      code += fmt::format("#{} {}{}", index == 0 ? "if" : "elif", fmt::join(texts[index].second, " || "),
                          texts[index].first);
    code += texts.size() == 1 ? texts[0].first : fmt::format("#else{}#endif\n", texts.back().first);
    code += "\n}  // namespace\n\n";
    const CubeDim block = made.repr.entry.block;
    entries.push_back(fmt::format("GpuCode{{reinterpret_cast<const void*>({}_{}::{}), {{{}, {}, {}}}, {}}}", copy.name,
                                  kernel.name, made.repr.entry.symbol, block.x, block.y, block.z, shared_bytes));
  }
  source = fmt::format(
      R"(// Written by kiln package export.
#include "../gpu_launch.h"

{1}const char* kernels::run_{0}(Call& call) {{
  const GpuCode code = call.is_usual
                           ? {2};
  return run_on_gpu(code, call);
}}
)",
      kernel.name, fmt::format("namespace kernels {{\nconst char* run_{}(Call& call);\n}}\n\n{}", kernel.name, code),
      fmt::join(entries, "\n                           : "));
  return accepted;
}

// Gives those that take every kernel.
Strings add_gpu_sources(std::span<const ir::Function> kernels, std::string_view back_end,
                        const std::vector<Architecture>& architectures, Files& files, Strings& sources) {
  files["gpu_launch.h"] = templates::kGpuLaunch;
  sources = {"call.h", "gpu_launch.h"};
  Strings common;
  for (const Architecture& architecture : architectures) common.push_back(architecture.name);
  for (const ir::Function& kernel : kernels) {
    sources.push_back(back_end == "cuda" ? fmt::format("cuda/{}.cu", kernel.name)
                                         : fmt::format("rocm/{}.hip", kernel.name));
    const Strings accepted = add_gpu_source(kernel, back_end, architectures, files[sources.back()]);
    std::erase_if(common, [&](const std::string& name) { return std::ranges::count(accepted, name) == 0; });
  }
  if (common.empty()) throw Error("no one GPU takes all these kernels: export them as several packages");
  return common;
}

}  // namespace

package::Cpu export_for_cpu([[maybe_unused]] std::span<const ir::Function> kernels, Files& files) {
  codegen::find_back_end("cpu");
  files["cpu_launch.h"] = templates::kCpuLaunch;
  package::Cpu table{.src = {"call.h", "cpu_launch.h"}};
#ifdef KILN_HAS_CPU
  for (const ir::Function& kernel : kernels)
    files[table.src.emplace_back(fmt::format("cpu/{}.cpp", kernel.name))] = cpu_source(kernel);
#endif
  return table;
}

package::Cuda export_for_cuda(std::span<const ir::Function> kernels, Files& files) {
  std::vector<package::Capability> all = package::detail::default_capabilities(package::Version("13"));
  const auto number_of = [&](std::size_t index) { return (10 * all[index].major) + all[index].minor; };
  std::vector<Architecture> architectures;
  // Each one's source also serves the GPUs before the next.
  for (std::size_t index = 0; index < all.size(); ++index) {
    std::string test = index == 0 ? "defined(__CUDA_ARCH__)" : fmt::format("__CUDA_ARCH__ >= {}0", number_of(index));
    if (index + 1 < all.size()) test += fmt::format(" && __CUDA_ARCH__ < {}0", number_of(index + 1));
    architectures.push_back({to_string(all[index]), fmt::format("sm_{}", number_of(index)), test});
  }
  package::Cuda table;
  const Strings accepted = add_gpu_sources(kernels, "cuda", architectures, files, table.src);
  if (std::erase_if(all, [&](const auto& gpu) { return std::ranges::count(accepted, to_string(gpu)) == 0; }) > 0)
    table.cuda_capabilities = all;
  return table;
}

package::Rocm export_for_rocm(std::span<const ir::Function> kernels, Files& files) {
  package::Rocm table{.hip_flags = codegen::hip::required_options()};
  std::vector<Architecture> architectures;
  for (const std::string& name : package::detail::default_rocm_archs())
    architectures.push_back({name, name, fmt::format("defined(__{}__)", name)});
  table.rocm_archs = add_gpu_sources(kernels, "hip", architectures, files, table.src);
  return table;
}

}  // namespace kiln::tools
