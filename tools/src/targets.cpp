#include "targets.hpp"

#include <kiln/codegen/cpu_compiler.hpp>
#include <kiln/codegen/gpu_compilers.hpp>
#include <kiln/codegen/spirv_compiler.hpp>
#include <kiln/ir/error.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <sstream>

namespace kiln::tools {
namespace {

// `binary` is the member of the compiler's representation that holds its binary form.
template <Compiler C, class Binary>
std::string emitted(const CompiledKernel<C>& kernel, Emit emit, Binary C::Representation::* binary) {
  if (emit == Emit::source) return kernel.source;
  if (emit == Emit::report) return (std::ostringstream() << kernel).str();
  const Binary& data = kernel.repr.value().*binary;
  return {reinterpret_cast<const char*>(data.data()), data.size() * sizeof(data[0])};
}

#ifdef KILN_HAS_CPU
std::string compile_for_cpu(const ir::Function& function, const Specialisation& specialisation,
                            const TargetOptions& options, Emit emit) {
  const CpuCompiler compiler({.arch = options.arch, .plane_dim = options.plane_dim});
  return emitted(compiler.compile(function, specialisation), emit, &codegen::CpuObject::bytes);
}
constexpr auto kCpu = compile_for_cpu;
#else
constexpr auto kCpu = nullptr;
#endif

#ifdef KILN_HAS_VULKAN
std::string compile_for_vulkan(const ir::Function& function, const Specialisation& specialisation,
                               const TargetOptions& options, Emit emit) {
  if (!options.arch.empty() && options.arch != "vulkan1.3") {
    throw Error(fmt::format("unknown architecture {:?}: SPIR-V is written for vulkan1.3", options.arch));
  }
  const SpirvCompiler compiler({.plane_dim = options.plane_dim, .source_lines = options.source_lines});
  return emitted(compiler.compile(function, specialisation), emit, &codegen::SpirvModule::words);
}
constexpr auto kSpirv = compile_for_vulkan;
#else
constexpr auto kSpirv = nullptr;
#endif

template <codegen::GpuRoute kRoute>
std::string compile_for_gpu(const ir::Function& function, const Specialisation& specialisation,
                            const TargetOptions& options, Emit emit) {
  const codegen::GpuOptions settings{
      .arch = options.arch,
      .stage = emit == Emit::binary ? codegen::GpuStage::binary : codegen::GpuStage::source,
      .source_lines = options.source_lines};
  const codegen::GpuTarget target = find_gpu_target(kRoute, settings);
  if (options.plane_dim != 0 && options.plane_dim != target.plane_dim) {
    throw Error(
        fmt::format("a plane on {} has {} units, not {}", target.options.arch, target.plane_dim, options.plane_dim));
  }
  return emitted(codegen::GpuCompiler<kRoute>(settings).compile(function, specialisation), emit,
                 &codegen::GpuImage::bytes);
}

constexpr std::array kTargets{
    Target{"cpu", "LLVM 22 and -DKILN_CPU=ON", kCpu},
    Target{"spirv", "SPIRV-Tools and -DKILN_VULKAN=ON", kSpirv},
    Target{"cuda", "", compile_for_gpu<codegen::GpuRoute::cuda>},
    Target{"nvptx", "", compile_for_gpu<codegen::GpuRoute::nvptx>},
    Target{"hip", "", compile_for_gpu<codegen::GpuRoute::hip>},
    Target{"amdgpu", "", compile_for_gpu<codegen::GpuRoute::amdgpu>},
};

}  // namespace

std::vector<std::string> target_names() {
  std::vector<std::string> names;
  names.reserve(kTargets.size());
  for (const Target& target : kTargets) names.emplace_back(target.name);
  return names;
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
