#include <kiln/codegen/gpu_compilers.hpp>
#include <kiln/codegen/vendor_compilers.hpp>
#include <kiln/ir/error.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <span>

namespace kiln::codegen {
namespace {

struct Architecture {
  std::string_view name;
  std::uint32_t plane_dim;
  std::uint32_t shared_kibibytes;    // The most that one cube can ask for.
  std::uint32_t resident_units = 0;  // On one of NVIDIA's multiprocessors.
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
    {"gfx900", 64, 64},
    {"gfx906", 64, 64},
    {"gfx908", 64, 64},
    {"gfx90a", 64, 64},
    {"gfx942", 64, 64},
    {"gfx950", 64, 160},
    {"gfx1010", 32, 64},
    {"gfx1030", 32, 64},
    {"gfx1031", 32, 64},
    {"gfx1032", 32, 64},
    {"gfx1100", 32, 64},
    {"gfx1101", 32, 64},
    {"gfx1102", 32, 64},
    {"gfx1103", 32, 64},
    {"gfx1150", 32, 64},
    {"gfx1151", 32, 64},
    {"gfx1200", 32, 64},
    {"gfx1201", 32, 64},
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
