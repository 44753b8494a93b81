#include "codegen/gpu/architectures.hpp"

#include "codegen/emit/vendor_compiler.hpp"
#include "ir/analysis/locals.hpp"
#include <kiln/support/error.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <fmt/ranges.h>

namespace kiln::codegen {
namespace {

using enum AmdGeneration;

struct Architecture {
  std::string_view name;
  std::uint32_t plane_dim;
  std::uint32_t shared_kibibytes;    // The most that one cube can ask for.
  std::uint32_t resident_units = 0;  // On one of NVIDIA's multiprocessors.
  AmdGeneration generation = unknown;
};

// Oldest first.
constexpr auto kNvidia = std::to_array<Architecture>({
    {"sm_70", 32, 96, 2048},
    {"sm_75", 32, 64, 1024},
    {"sm_80", 32, 163, 2048},
    {"sm_86", 32, 99, 1536},
    {"sm_87", 32, 163, 1536},
    {"sm_89", 32, 99, 1536},
    {"sm_90", 32, 227, 2048},
    {"sm_90a", 32, 227, 2048},
    {"sm_100", 32, 227, 2048},
    {"sm_103", 32, 227, 2048},
    {"sm_110", 32, 227, 1536},
    {"sm_120", 32, 99, 1536},
    {"sm_121", 32, 99, 1536},
});

constexpr auto kAmd = std::to_array<Architecture>({
    {"gfx900", 64, 64, 0, gcn5},   {"gfx906", 64, 64, 0, gcn5},   {"gfx90c", 64, 64, 0, gcn5},
    {"gfx908", 64, 64, 0, cdna1},  {"gfx90a", 64, 64, 0, cdna2},  {"gfx942", 64, 64, 0, cdna3},
    {"gfx950", 64, 160, 0, cdna3}, {"gfx1010", 32, 64, 0, rdna1}, {"gfx1011", 32, 64, 0, rdna1},
    {"gfx1012", 32, 64, 0, rdna1}, {"gfx1030", 32, 64, 0, rdna2}, {"gfx1031", 32, 64, 0, rdna2},
    {"gfx1032", 32, 64, 0, rdna2}, {"gfx1033", 32, 64, 0, rdna2}, {"gfx1034", 32, 64, 0, rdna2},
    {"gfx1035", 32, 64, 0, rdna2}, {"gfx1036", 32, 64, 0, rdna2}, {"gfx1100", 32, 64, 0, rdna3},
    {"gfx1101", 32, 64, 0, rdna3}, {"gfx1102", 32, 64, 0, rdna3}, {"gfx1103", 32, 64, 0, rdna3},
    {"gfx1150", 32, 64, 0, rdna3}, {"gfx1151", 32, 64, 0, rdna3}, {"gfx1152", 32, 64, 0, rdna3},
    {"gfx1153", 32, 64, 0, rdna3}, {"gfx1200", 32, 64, 0, rdna4}, {"gfx1201", 32, 64, 0, rdna4},
});

}  // namespace

GpuTarget find_gpu_target(GpuRoute route, GpuOptions options) {
  if (options.arch.empty()) options.arch = is_nvidia(route) ? "sm_80" : "gfx90a";
  std::vector<std::string_view> names;
  for (const Architecture& known : is_nvidia(route) ? std::span<const Architecture>(kNvidia) : kAmd) {
    if (known.name == options.arch)
      return {route, std::move(options), known.plane_dim, std::uint64_t{known.shared_kibibytes} << 10};
    names.push_back(known.name);
  }
  throw Error(fmt::format("unknown architecture {:?}; the choices are {}", options.arch, fmt::join(names, ", ")));
}

AmdGeneration amd_generation(const GpuTarget& target) {
  const auto* known = std::ranges::find(kAmd, target.options.arch, &Architecture::name);
  return known == kAmd.end() ? unknown : known->generation;
}

// AMD's limits are for a whole plane, and follow from the width of the WAVESIZE field in COMPUTE_TMPRING_SIZE. Those of
// an unlisted GPU are left to its compiler.
void check_local_limit(const ir::Function& function, const GpuTarget& target) {
  const AmdGeneration generation = amd_generation(target);
  if (!is_nvidia(target.route) && generation == unknown) return;
  const std::uint32_t plane_bytes = generation == rdna4   ? 256 * ((1 << 18) - 1)
                                    : generation == rdna3 ? 256 * ((1 << 15) - 1)
                                                          : 1024 * ((1 << 13) - 1);
  const std::uint32_t limit = is_nvidia(target.route) ? 512 << 10 : plane_bytes / target.plane_dim;
  const auto [bytes, largest] = ir::measure_locals(function);
  if (bytes <= limit) return;
  fail(function, largest->location,
       fmt::format("{} bytes of local arrays in each unit exceed the limit of {} on {}. Keep them in a buffer", bytes,
                   limit, target.options.arch));
}

int compute_capability(const GpuTarget& target) {
  return is_nvidia(target.route) ? std::stoi(target.options.arch.substr(3)) : 0;
}

// The numbers are from "Data Parallel Primitives" and "DS_SWIZZLE_B32" in AMD's manuals.
std::optional<std::uint32_t> amd_lane_pattern(AmdGeneration generation, ir::Op op, std::uint64_t amount) {
  if (generation == unknown) return {};
  if (op != ir::Op::plane_shuffle_xor) {
    // RDNA has dropped `wave_shr:1` and `wave_shl:1`, the only shifts that cross rows.
    if (amount != 1 || generation >= rdna1) return {};
    return op == ir::Op::plane_shuffle_up ? 0x138 : 0x130;
  }
  const auto mask = static_cast<std::uint32_t>(amount);
  if (amount < 4) return mask | ((1 ^ mask) << 2) | ((2 ^ mask) << 4) | ((3 ^ mask) << 6);  // `quad_perm`.
  if (amount == 7) return 0x141;                                                            // `row_half_mirror`.
  if (amount == 8) return 0x128;                                                            // `row_ror:8`.
  if (amount == 15) return 0x140;                                                           // `row_mirror`.
  // The other masks within a row are two of those in turn, which is faster than one swizzle.
  if (amount < kAmdRowLanes || amount >= 32) return {};
  return (mask << 10) | 0x1f;
}

std::uint32_t nvidia_resident_units(const std::string& arch) {
  return std::ranges::find(kNvidia, arch, &Architecture::name)->resident_units;
}

int newest_nvptx_architecture(int capability) {
  int newest = 0;
  for (const Architecture& known : kNvidia) {
    const int number = std::stoi(std::string(known.name.substr(3)));
    if (number <= capability) newest = number;
  }
  if (newest == 0) throw Error(fmt::format("the GPU is sm_{}, and kiln needs {}", capability, kNvidia.front().name));
  return newest;
}

}  // namespace kiln::codegen
