#include <kiln/support/error.hpp>

#include <cuda_occupancy.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "codegen/targets/cuda/architectures.hpp"
#include "codegen/targets/cuda/toolkit.hpp"

namespace kiln::codegen::cuda {
namespace {

constexpr int kRegisters = 64 << 10;

cudaOccDeviceProp properties_of(const Target& target) {
  const int capability = compute_capability(target);
  cudaOccDeviceProp gpu;
  gpu.computeMajor = capability / 10;
  gpu.computeMinor = capability % 10;
  gpu.maxThreadsPerBlock = 1024;
  gpu.maxThreadsPerMultiprocessor = static_cast<int>(resident_units(target));
  gpu.regsPerBlock = gpu.regsPerMultiprocessor = kRegisters;
  gpu.warpSize = static_cast<int>(target.plane_dim);
  gpu.numSms = 1;
  gpu.sharedMemPerBlock = 48 << 10;
  gpu.sharedMemPerBlockOptin = target.limits.shared_bytes;
  gpu.reservedSharedMemPerBlock = capability >= 80 ? 1 << 10 : 0;
  gpu.sharedMemPerMultiprocessor = target.limits.shared_bytes + gpu.reservedSharedMemPerBlock;
  return gpu;
}

}  // namespace

std::string occupancy(const Target& target, const Usage& usage) {
  const cudaOccDeviceProp gpu = properties_of(target);
  cudaOccFuncAttributes kernel;
  kernel.maxThreadsPerBlock = static_cast<int>(usage.cube_units);
  kernel.numRegs = static_cast<int>(usage.registers);
  kernel.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
  kernel.maxDynamicSharedSizeBytes = usage.shared_bytes;
  kernel.numBlockBarriers = 1;
  const cudaOccDeviceState state;
  cudaOccResult result{};
  if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, &gpu, &kernel, &state, kernel.maxThreadsPerBlock,
                                              usage.shared_bytes) != CUDA_OCC_SUCCESS)
    throw Error(fmt::format("this toolkit's occupancy calculator does not know {}", target.arch));

  const int cubes = result.activeBlocksPerMultiprocessor;
  const int planes = cubes * ((kernel.maxThreadsPerBlock + gpu.warpSize - 1) / gpu.warpSize);
  const int most = gpu.maxThreadsPerMultiprocessor / gpu.warpSize;
  const std::string text = fmt::format("{}%: {} of {} planes on a multiprocessor", 100 * planes / most, planes, most);
  std::vector<std::string_view> limits;
  if ((result.limitingFactors & OCC_LIMIT_REGISTERS) != 0) limits.emplace_back("registers");
  if ((result.limitingFactors & OCC_LIMIT_SHARED_MEMORY) != 0) limits.emplace_back("shared memory");
  if ((result.limitingFactors & (OCC_LIMIT_BLOCKS | OCC_LIMIT_WARPS)) != 0) limits.emplace_back("the cube's size");
  return planes == most || limits.empty() ? text : fmt::format("{}, limited by {}", text, fmt::join(limits, " and "));
}

}  // namespace kiln::codegen::cuda
