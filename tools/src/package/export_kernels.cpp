// Each back end's sources in an exported package.
#include <kiln/codegen/cpu_assembly.hpp>
#include <kiln/codegen/gpu_compilers.hpp>

#include <fmt/format.h>

#include <algorithm>

#include "package/export.hpp"
#include "package_templates.hpp"
#include "targets.hpp"

namespace kiln::tools {
namespace {

using codegen::GpuRoute;

struct Specialised {
  Specialised(const ir::Function& kernel, const Copy& copy, std::string_view variant)
      : function(kernel),
        assumed(assume_of_buffers(kernel, {.exclusive = copy.is_usual, .aligned = copy.is_usual}, !copy.is_usual)) {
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

// In vector instructions: about what starting a thread takes.
constexpr std::uint64_t kThreadCost = 1 << 17;

// A C++ compiler could not vectorise across units, so the source is kiln's own assembly, which any of them takes.
std::string cpu_source(const ir::Function& kernel) {
  std::string code;
  std::string choice;
  for (const Processor& processor : kProcessors) {
    Strings entries;
    code += fmt::format("#ifdef {}\n", processor.macro);
    for (const Copy& copy : kCopies) {
      const Specialised own(kernel, copy, processor.prefix);
      const codegen::CpuAssembly made = codegen::assemble_for_cpu({.arch = processor.arch}, own.function, own.assumed);
      code += fmt::format("extern \"C\" CpuEntry {};\nasm(R\"kiln(\n{})kiln\");\n", made.symbol, made.text);
      entries.push_back(
          fmt::format("CpuCode{{{}, {}, {}}}", made.symbol, made.scratch_bytes,
                      1 + (kThreadCost / std::max<std::uint64_t>(made.cube_cost.value_or(UINT64_MAX), 1))));
    }
    code += "#endif\n\n";
    choice += fmt::format("#ifdef {}\n  {}return run_on_cpu(launch.is_usual ? {}, launch);\n#endif\n", processor.macro,
                          processor.test != nullptr ? fmt::format("if ({}) ", processor.test) : "",
                          fmt::join(entries, " : "));
  }
  return fmt::format(
      R"(// Written by kiln package export: {0} for each instruction set. The code that chooses is at the end.
#include "../cpu_launch.h"

#if !defined(__ELF__) || !(defined(__x86_64__) || defined(__aarch64__))
#error "These kernels are for Linux, on x86-64 or AArch64."
#endif

namespace kernels {{

{1}void run_{0}(Launch& launch) {{
{2}}}

}}  // namespace kernels
)",
      kernel.name, code, choice);
}
#endif

struct Architecture {
  std::string name;
  std::string test;  // For the preprocessor, while device code is compiled.
};

// Gives the architectures that take the kernel. Most get the same source, which is then written once.
Strings add_gpu_source(const ir::Function& kernel, GpuRoute route, const std::vector<Architecture>& architectures,
                       std::string& source) {
  Strings accepted;
  Strings entries;
  std::string code;
  for (const Copy& copy : kCopies) {
    const Specialised own(kernel, copy, "");
    std::vector<std::pair<std::string, Strings>> texts;  // With their tests.
    codegen::GpuCode made;
    std::uint32_t shared_bytes = 0;
    accepted.clear();
    for (const Architecture& architecture : architectures) {
      try {
        made = compile_for_gpu(find_gpu_target(route, {architecture.name, codegen::GpuStage::source}), own.function,
                               own.assumed);
      } catch (const Error&) {
        if (&architecture == &architectures.back() && accepted.empty()) throw;
        continue;
      }
      accepted.push_back(architecture.name);
      shared_bytes = std::max(shared_bytes, made.entry.dynamic_shared_bytes);
      const std::string text = made.source.substr(made.source.find('\n'));
      auto same = std::ranges::find(texts, text, &decltype(texts)::value_type::first);
      if (same == texts.end()) same = texts.insert(same, {text, {}});
      same->second.push_back(architecture.test);
    }
    code += fmt::format("namespace {}_{} {{\n", copy.name, kernel.name);
    for (std::size_t index = 0; index + 1 < texts.size(); ++index)
      code += fmt::format("#{} {}{}", index == 0 ? "if" : "elif", fmt::join(texts[index].second, " || "),
                          texts[index].first);
    code += texts.size() == 1 ? texts[0].first : fmt::format("#else{}#endif\n", texts.back().first);
    code += "\n}  // namespace\n\n";
    const CubeDim block = made.entry.block;
    entries.push_back(fmt::format("GpuCode{{reinterpret_cast<const void*>({}_{}::{}), {{{}, {}, {}}}, {}}}", copy.name,
                                  kernel.name, made.entry.symbol, block.x, block.y, block.z, shared_bytes));
  }
  source = fmt::format(R"(// Written by kiln package export.
#include "../gpu_launch.h"

{1}void kernels::run_{0}(Launch& launch) {{
  const GpuCode code = launch.is_usual
                           ? {2};
  run_on_gpu("{0}", code, launch);
}}
)",
                       kernel.name,
                       fmt::format("namespace kernels {{\nvoid run_{}(Launch& launch);\n}}\n\n{}", kernel.name, code),
                       fmt::join(entries, "\n                           : "));
  return accepted;
}

// Gives those that take every kernel.
Strings add_gpu_sources(std::span<const ir::Function> kernels, GpuRoute route,
                        const std::vector<Architecture>& architectures, Files& files, Strings& sources) {
  files["gpu_launch.h"] = templates::kGpuLaunch;
  sources = {"launch.h", "gpu_launch.h"};
  Strings common;
  for (const Architecture& architecture : architectures) common.push_back(architecture.name);
  for (const ir::Function& kernel : kernels) {
    sources.push_back(route == GpuRoute::cuda ? fmt::format("cuda/{}.cu", kernel.name)
                                              : fmt::format("rocm/{}.hip", kernel.name));
    const Strings accepted = add_gpu_source(kernel, route, architectures, files[sources.back()]);
    std::erase_if(common, [&](const std::string& name) { return std::ranges::count(accepted, name) == 0; });
  }
  return common;
}

}  // namespace

package::Cpu export_for_cpu([[maybe_unused]] std::span<const ir::Function> kernels, Files& files) {
  find_target("cpu");
  files["cpu_launch.h"] = templates::kCpuLaunch;
  package::Cpu table{.src = {"launch.h", "cpu_launch.h"}};
#ifdef KILN_HAS_CPU
  for (const ir::Function& kernel : kernels)
    files[table.src.emplace_back(fmt::format("cpu/{}.cpp", kernel.name))] = cpu_source(kernel);
#endif
  return table;
}

// The source for sm_80 serves every later GPU.
package::Cuda export_for_cuda(std::span<const ir::Function> kernels, Files& files) {
  package::Cuda table;
  const std::vector<Architecture> architectures{{"sm_75", "defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800"},
                                                {"sm_80", ""}};
  if (add_gpu_sources(kernels, GpuRoute::cuda, architectures, files, table.src).size() < architectures.size()) {
    table.cuda_capabilities = package::detail::default_capabilities(package::Version("13"));
    std::erase_if(*table.cuda_capabilities, [](const package::Capability& capability) { return capability.major < 8; });
  }
  return table;
}

package::Rocm export_for_rocm(std::span<const ir::Function> kernels, Files& files) {
  package::Rocm table;
  std::vector<Architecture> architectures;
  for (const std::string& name : package::detail::default_rocm_archs())
    architectures.push_back({name, fmt::format("defined(__{}__)", name)});
  table.rocm_archs = add_gpu_sources(kernels, GpuRoute::hip, architectures, files, table.src);
  return table;
}

}  // namespace kiln::tools
