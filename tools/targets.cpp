#include "tools/targets.hpp"

#include "codegen/explain/transcript.hpp"
#include <kiln/support/error.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <sstream>

namespace kiln::tools {
namespace {

using codegen::GpuRoute;
using codegen::Transcript;

struct [[maybe_unused]] Absent {
  static constexpr std::nullptr_t compile{};  // NOLINT(*-identifier-naming)
  static constexpr std::nullptr_t explain{};  // NOLINT(*-identifier-naming)
};

// `binary` is the member of the compiler's representation that holds its binary form.
template <Compiler C, class Binary>
std::string emitted(const CompiledKernel<C>& kernel, Emit emit, Binary C::Representation::* binary) {
  if (emit == Emit::source) return kernel.source;
  if (emit == Emit::report) return (std::ostringstream() << kernel).str();
  const Binary& data = kernel.repr.value().*binary;
  return {reinterpret_cast<const char*>(data.data()), data.size() * sizeof(data[0])};
}

void refuse_arch(const TargetOptions& options, std::string_view only, std::string_view why) {
  if (!options.arch.empty() && options.arch != only)
    throw Error(fmt::format("unknown architecture {:?}: {}", options.arch, why));
}

#ifdef KILN_HAS_CPU
struct Cpu {
  static CpuCompiler::Options settings(const TargetOptions& options) {
    return {.arch = options.arch, .plane_dim = options.plane_dim, .source_lines = options.source_lines};
  }

  static std::string compile(const ir::Function& function, const Specialisation& specialisation,
                             const TargetOptions& options, Emit emit) {
    return emitted(CpuCompiler(settings(options)).compile(function, specialisation), emit, &codegen::CpuObject::bytes);
  }

  static void explain(const Specialisation& specialisation, const TargetOptions& options, Transcript& transcript) {
    explain_for_cpu(settings(options), specialisation, transcript);
  }
};
#else
using Cpu = Absent;
#endif

#ifdef KILN_HAS_VULKAN
struct Spirv {
  static SpirvCompiler::Options settings(const TargetOptions& options) {
    refuse_arch(options, "vulkan1.3", "SPIR-V is written for vulkan1.3");
    return {.plane_dim = options.plane_dim, .source_lines = options.source_lines};
  }

  static std::string compile(const ir::Function& function, const Specialisation& specialisation,
                             const TargetOptions& options, Emit emit) {
    return emitted(SpirvCompiler(settings(options)).compile(function, specialisation), emit,
                   &codegen::SpirvModule::words);
  }

  static void explain(const Specialisation& specialisation, const TargetOptions& options, Transcript& transcript) {
    explain_for_spirv(settings(options), specialisation, transcript);
  }
};
#else
using Spirv = Absent;
#endif

template <Compiler C>
std::string source_of(const CompiledKernel<C>& kernel, Emit emit) {
  if (emit == Emit::binary)
    throw Error(fmt::format("{} has no binary form: a driver compiles its source", C::kLanguage));
  return emit == Emit::source ? kernel.source : (std::ostringstream() << kernel).str();
}

struct Wgsl {
  static WgslCompiler::Options settings(const TargetOptions& options) {
    refuse_arch(options, "webgpu", "WGSL is written for webgpu");
    return {.plane_dim = options.plane_dim, .source_lines = options.source_lines};
  }

  static std::string compile(const ir::Function& function, const Specialisation& specialisation,
                             const TargetOptions& options, Emit emit) {
    return source_of(WgslCompiler(settings(options)).compile(function, specialisation), emit);
  }

  static void explain(const Specialisation& specialisation, const TargetOptions& options, Transcript& transcript) {
    explain_for_wgsl(settings(options), specialisation, transcript);
  }
};

struct OpenCl {
  static OpenClCompiler::Options settings(const TargetOptions& options) {
    refuse_arch(options, "opencl1.2", "OpenCL C is written for opencl1.2");
    return {.plane_dim = options.plane_dim, .source_lines = options.source_lines};
  }

  static std::string compile(const ir::Function& function, const Specialisation& specialisation,
                             const TargetOptions& options, Emit emit) {
    return source_of(OpenClCompiler(settings(options)).compile(function, specialisation), emit);
  }

  static void explain(const Specialisation& specialisation, const TargetOptions& options, Transcript& transcript) {
    explain_for_opencl(settings(options), specialisation, transcript);
  }
};

struct Metal {
  static MetalCompiler::Options settings(const TargetOptions& options) {
    refuse_arch(options, "metal3.2", "Metal is written for metal3.2");
    if (options.plane_dim != 0 && options.plane_dim != MetalCompiler::kPlaneDim)
      throw Error(fmt::format("a plane on Metal has {} units, not {}", MetalCompiler::kPlaneDim, options.plane_dim));
    return {.source_lines = options.source_lines};
  }

  static std::string compile(const ir::Function& function, const Specialisation& specialisation,
                             const TargetOptions& options, Emit emit) {
    return source_of(MetalCompiler(settings(options)).compile(function, specialisation), emit);
  }

  static void explain(const Specialisation& specialisation, const TargetOptions& options, Transcript& transcript) {
    explain_for_metal(settings(options), specialisation, transcript);
  }
};

template <GpuRoute kRoute>
struct Gpu {
  static codegen::GpuTarget find(const TargetOptions& options, codegen::GpuStage stage) {
    codegen::GpuTarget target = find_gpu_target(kRoute, {options.arch, stage, options.source_lines});
    if (options.plane_dim != 0 && options.plane_dim != target.plane_dim) {
      throw Error(
          fmt::format("a plane on {} has {} units, not {}", target.options.arch, target.plane_dim, options.plane_dim));
    }
    return target;
  }

  static std::string compile(const ir::Function& function, const Specialisation& specialisation,
                             const TargetOptions& options, Emit emit) {
    const codegen::GpuTarget target =
        find(options, emit == Emit::binary ? codegen::GpuStage::binary : codegen::GpuStage::source);
    return emitted(codegen::GpuCompiler<kRoute>(target.options).compile(function, specialisation), emit,
                   &codegen::GpuImage::bytes);
  }

  static void explain(const Specialisation& specialisation, const TargetOptions& options, Transcript& transcript) {
    explain_for_gpu(find(options, codegen::GpuStage::binary), specialisation, transcript);
  }
};

template <class Kind>
constexpr Target row(std::string_view name, std::string_view arch_prefix, std::string_view needs = "") {
  return {name, needs, arch_prefix, Kind::compile, Kind::explain};
}

constexpr std::array kTargets{
    row<Cpu>("cpu", "", "LLVM 22 and -DKILN_CPU=ON"),
    row<Gpu<GpuRoute::cuda>>("cuda", "sm_"),
    row<Gpu<GpuRoute::nvptx>>("nvptx", "sm_"),
    row<Gpu<GpuRoute::hip>>("hip", "gfx"),
    row<Gpu<GpuRoute::amdgpu>>("amdgpu", "gfx"),
    row<Spirv>("spirv", "vulkan", "SPIRV-Tools and -DKILN_VULKAN=ON"),
    row<Wgsl>("wgsl", "webgpu"),
    row<OpenCl>("opencl", "opencl"),
    row<Metal>("msl", "metal"),
};

}  // namespace

std::vector<std::string> target_names() {
  std::vector<std::string> names;
  names.reserve(kTargets.size());
  for (const Target& target : kTargets) names.emplace_back(target.name);
  return names;
}

std::vector<const Target*> built_targets() {
  std::vector<const Target*> built;
  for (const Target& target : kTargets) {
    if (target.compile != nullptr) built.push_back(&target);
  }
  return built;
}

bool takes_arch(const Target& target, std::string_view arch) {
  const auto names = [&](const Target& gpu) { return !gpu.arch_prefix.empty() && arch.starts_with(gpu.arch_prefix); };
  return target.name == "cpu" ? std::ranges::none_of(kTargets, names) : names(target);
}

Specialisation assume_of_buffers(const ir::Function& function, Specialisation::BufferFacts facts, bool large) {
  Specialisation specialisation{.large_buffers = large};
  specialisation.buffers.assign(std::ranges::count(function.resources, ir::Space::buffer, &ir::Resource::space), facts);
  return specialisation;
}

const Target& find_target(std::string_view name) {
  const auto* target = std::ranges::find(kTargets, name, &Target::name);
  if (target == kTargets.end()) throw Error(fmt::format("there is no target {:?}", name));
  if (target->compile == nullptr) {
    throw Error(fmt::format("this kiln was built without the target {}, which needs {}", name, target->needs));
  }
  return *target;
}

}  // namespace kiln::tools
