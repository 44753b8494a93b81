#include "runtime/devices/interp/modelled_gpu.hpp"

#include <kiln/support/error.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "runtime/devices/common/gpu_size.hpp"

namespace kiln::runtime::interp {
namespace {

struct Product {
  std::string_view arch;
  u32 multiprocessors;  // As CUDA or HIP counts them.
};

// An architecture comes in many sizes. Each of these is its best-known product.
constexpr auto kProducts = std::to_array<Product>({
    {"sm_70", 80},    // V100
    {"sm_75", 40},    // T4
    {"sm_80", 108},   // A100
    {"sm_86", 82},    // RTX 3090
    {"sm_89", 128},   // RTX 4090
    {"sm_90", 132},   // H100
    {"sm_90a", 132},  // H100
    {"sm_100", 148},  // B200
    {"sm_120", 170},  // RTX 5090
    {"gfx908", 120},  // MI100
    {"gfx90a", 110},  // One die of an MI250X
    {"gfx942", 304},  // MI300X
    {"gfx950", 256},  // MI355X
    {"gfx1030", 40},  // RX 6900 XT
    {"gfx1100", 48},  // RX 7900 XTX
    {"gfx1201", 32},  // RX 9070 XT
});

}  // namespace

codegen::Target modelled_target(const std::string& arch) {
  const bool is_amd = arch.starts_with("gfx");
  if (!is_amd && !arch.starts_with("sm_"))
    throw Error(fmt::format("a modelled GPU is named by its architecture, such as sm_90 or gfx942, not {:?}", arch));
  return codegen::find_target(is_amd ? "hip" : "cuda", {.arch = arch});
}

u32 modelled_compute_units(std::string_view arch) {
  const auto* const product = std::ranges::find(kProducts, arch, &Product::arch);
  return product != kProducts.end() ? product->multiprocessors
                                    : GpuSize{.kind = GpuSize::Kind::discrete}.compute_units();
}

}  // namespace kiln::runtime::interp
