#include "runtime/devices/interp/modelled_gpu.hpp"

#include <kiln/codegen/gpu_compiler.hpp>
#include <kiln/support/error.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "runtime/devices/common/gpu_size.hpp"

namespace kiln::runtime {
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

u32 compute_units_of(std::string_view arch) {
  const auto* const product = std::ranges::find(kProducts, arch, &Product::arch);
  return product != kProducts.end() ? product->multiprocessors
                                    : GpuSize{.kind = GpuSize::Kind::discrete}.compute_units();
}

codegen::GpuTarget target_of(const std::string& arch) {
  const bool is_amd = arch.starts_with("gfx");
  if (!is_amd && !arch.starts_with("sm_"))
    throw Error(fmt::format("a modelled GPU is named by its architecture, such as sm_90 or gfx942, not {:?}", arch));
  return codegen::find_gpu_target(is_amd ? codegen::GpuRoute::hip : codegen::GpuRoute::cuda, {.arch = arch});
}

}  // namespace

void check_fits_modelled_gpu(const ir::Function& function, const std::string& arch) {
  check_local_limit(function, target_of(arch));
}

DeviceProperties model_gpu(DeviceProperties interpreter, const std::string& arch) {
  const codegen::GpuTarget target = target_of(arch);
  interpreter.description += ", modelling " + arch;
  interpreter.arch = arch;
  interpreter.plane_dim = target.plane_dim;
  interpreter.compute_units = compute_units_of(arch);
  interpreter.max_shared_bytes = target.max_shared_bytes;
  interpreter.matrix_shapes = matrix_shapes(target);
  return interpreter;
}

}  // namespace kiln::runtime
