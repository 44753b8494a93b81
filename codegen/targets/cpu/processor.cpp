#include "codegen/targets/cpu/processor.hpp"

#include <kiln/support/error.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/TargetParser/Host.h>

#include <algorithm>
#include <array>
#include <bit>
#include <span>

#include "codegen/emit/llvm/containment.hpp"
#include "codegen/emit/llvm/versions.hpp"
#include "codegen/registry.hpp"

namespace kiln::codegen {
namespace {

// Best first.
constexpr std::array kX86Sets{
    InstructionSet{.name = "AVX-512",
                   .features = "+avx512f,+avx512vl,+avx512bw,+avx512dq,+cx16",
                   .register_bytes = 64,
                   .registers = 32,
                   .masked_bytes = 1,
                   .gathered_bytes = 4,
                   .has_scatter = true,
                   .has_fma = true,
                   .converts_f16 = true,
                   .has_streaming_stores = true,
                   .has_mask_registers = true,
                   .has_rsqrt14 = true},
    InstructionSet{.name = "AVX2",
                   .features = "+avx2,+fma,+f16c,+cx16",
                   .register_bytes = 32,
                   .registers = 16,
                   .masked_bytes = 4,
                   .gathered_bytes = 4,
                   .has_fma = true,
                   .converts_f16 = true,
                   .has_streaming_stores = true},
    InstructionSet{
        .name = "SSE", .features = "+64bit,+sse2", .register_bytes = 16, .registers = 16, .swapped_bytes = 8},
};
constexpr std::array kArmSets{
    InstructionSet{.name = "NEON",
                   .features = "+neon",
                   .register_bytes = 16,
                   .registers = 32,
                   .has_fma = true,
                   .converts_f16 = true,
                   .multiplies_even_lanes = false},
};

struct Family {
  const char* triple;
  std::span<const InstructionSet> sets;
};
constexpr std::array kFamilies{Family{"x86_64-unknown-linux-gnu", kX86Sets},
                               Family{"aarch64-unknown-linux-gnu", kArmSets}};

std::unique_ptr<llvm::MCSubtargetInfo> describe(const MachineName& machine) {
  return std::unique_ptr<llvm::MCSubtargetInfo>(
      find_llvm_target(machine.triple)
          .createMCSubtargetInfo(llvm_versions::AnyTriple(machine.triple).for_target(), machine.cpu, machine.features));
}

bool is_host(const char* triple) {
  return llvm::Triple(triple).getArch() == llvm::Triple(llvm::sys::getProcessTriple()).getArch();
}

// A virtual machine may hide features that the processor's name implies, so each is spelled out.
MachineName host_machine(const Family& family) {
  std::vector<std::string> features;
  for (const auto& feature : llvm::sys::getHostCPUFeatures()) {
    features.push_back(fmt::format("{}{}", feature.second ? '+' : '-', feature.first().str()));
  }
  std::ranges::sort(features);
  return {family.triple, llvm::sys::getHostCPUName().str(), fmt::format("{}", fmt::join(features, ","))};
}

std::optional<MachineName> find_machine(const Family& family, const std::string& arch) {
  if (arch == kNativeArch) return is_host(family.triple) ? std::optional(host_machine(family)) : std::nullopt;
  if (arch == "aarch64" && llvm::Triple(family.triple).isAArch64()) return MachineName{family.triple, "generic", ""};
  const MachineName named{family.triple, arch, ""};
  return is_known_processor(named) ? std::optional(named) : std::nullopt;
}

bool host_has_all(const llvm::MCSubtargetInfo& processor) {
  const llvm::StringMap<bool> host = llvm::sys::getHostCPUFeatures();
  return std::ranges::none_of(processor.getEnabledProcessorFeatures(), [&](const llvm::SubtargetFeatureKV& feature) {
    return host.contains(feature.Key) && !host.lookup(feature.Key);
  });
}

}  // namespace

void Processor::choose(const std::string& arch) {
  for (const Family& family : kFamilies) {
    const std::optional<MachineName> machine = find_machine(family, arch);
    if (!machine) continue;
    const auto processor = describe(*machine);
    const auto set = std::ranges::find_if(
        family.sets, [&](const InstructionSet& candidate) { return processor->checkFeatures(candidate.features); });
    if (set == family.sets.end()) continue;
    machine_ = *machine;
    isa_ = &*set;
    if (llvm::Triple(family.triple).isX86()) {
      const bool has_vnni = processor->checkFeatures(isa_->has_mask_registers ? "+avx512vnni" : "+avxvnni");
      byte_dot_ = has_vnni ? ByteDot::x86_vnni : ByteDot::x86_pairs;
    } else if (processor->checkFeatures("+dotprod")) {
      byte_dot_ = ByteDot::arm_dot;
    }
    // Otherwise LLVM writes a branch for each lane, on processors whose gathers it thinks slow.
    if (isa_->gathered_bytes != InstructionSet::kNever)
      machine_.features += machine_.features.empty() ? "+fast-gather" : ",+fast-gather";
    runs_here_ = arch == kNativeArch || (is_host(family.triple) && host_has_all(*processor));
    break;
  }
  if (isa_ == nullptr) {
    throw Error(fmt::format(
        "unknown processor {:?}: give an x86-64 or AArch64 one by its LLVM name, such as x86-64-v3, znver4 or aarch64",
        arch));
  }
}

Processor::Processor(const TargetOptions& options) {
  const std::string arch = options.arch.empty() ? std::string(kNativeArch) : options.arch;
  using_llvm(0, [&] { choose(arch); });
  const std::uint32_t width = options.plane_dim == 0 ? isa_->register_bytes / 4 : options.plane_dim;
  if (!std::has_single_bit(width) || width < 4 || width > 32)
    throw Error(fmt::format("a plane on the CPU has 4, 8, 16 or 32 units, not {}", width));
  target_ = {.back_end = &find_back_end("cpu"),
             .name = "the CPU",
             .arch = arch,
             .plane_dim = width,
             .limits = {.shared_bytes = std::uint64_t{1} << 20},
             .features = {.float16 = isa_->converts_f16,
                          .fuses_fma = isa_->has_fma,
                          .divides_exactly = true,
                          .keeps_subnormals = true,
                          .runs_cubes_on_threads = true,
                          .segment_bytes = kCacheLineBytes}};
}

}  // namespace kiln::codegen
