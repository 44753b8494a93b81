#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cublas_v2.h>
#include <dlfcn.h>

#include <memory>
#include <stdexcept>

#include "benchmarks/library_peers.hpp"

namespace kiln::benchmarks {
namespace {

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw std::runtime_error("cuBLAS failed with " + std::to_string(status));
}

std::shared_ptr<void> allocate(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes));
  return {memory, cudaFree};
}

// Given no scratch, each of CUB's functions says how much it needs.
template <class Call>
Peer with_scratch(const Call& call) {
  std::size_t bytes = 0;
  check(call(nullptr, bytes));
  return {"CUB", [call, bytes, scratch = allocate(bytes)]() mutable { check(call(scratch.get(), bytes)); }};
}

Peer sum(const float* in, float* out, std::size_t size) {
  return with_scratch([=](void* scratch, std::size_t& bytes) {
    return cub::DeviceReduce::Sum(scratch, bytes, in, out, static_cast<int>(size));
  });
}

Peer scan(const std::uint32_t* in, std::uint32_t* out, std::size_t size) {
  return with_scratch([=](void* scratch, std::size_t& bytes) {
    return cub::DeviceScan::InclusiveSum(scratch, bytes, in, out, static_cast<int>(size));
  });
}

Peer sort(std::uint32_t* keys, std::size_t size) {
  return with_scratch([=, other = allocate(size * sizeof *keys)](void* scratch, std::size_t& bytes) {
    cub::DoubleBuffer<std::uint32_t> both(keys, static_cast<std::uint32_t*>(other.get()));
    check(cub::DeviceRadixSort::SortKeys(scratch, bytes, both, static_cast<int>(size)));
    if (scratch == nullptr || both.Current() == keys) return cudaSuccess;
    return cudaMemcpyAsync(keys, both.Current(), size * sizeof *keys, cudaMemcpyDeviceToDevice);
  });
}

// cuBLAS is far too large for the bundle, so it is the machine's own.
template <class Function>
Function* from_cublas(const char* name) {
  static void* const library = dlopen(("libcublas.so." + std::to_string(CUBLAS_VER_MAJOR)).c_str(), RTLD_NOW);
  if (library == nullptr) throw std::runtime_error("libcublas.so." + std::to_string(CUBLAS_VER_MAJOR) + " is missing");
  return reinterpret_cast<Function*>(dlsym(library, name));
}

// Its matrices are column-major, so it makes the transpose, as b × a.
Peer matmul(const Product& p) {
  using Gemm = cublasStatus_t(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int, const void*,
                              const void*, cudaDataType, int, const void*, cudaDataType, int, const void*, void*,
                              cudaDataType, int, cublasComputeType_t, cublasGemmAlgo_t);
  static cublasHandle_t handle = nullptr;
  if (handle == nullptr) check(from_cublas<decltype(cublasCreate_v2)>("cublasCreate_v2")(&handle));
  const auto run = [p, gemm = from_cublas<Gemm>("cublasGemmEx")] {
    const float one = 1;
    const float zero = 0;
    const cudaDataType type = p.is_f16 ? CUDA_R_16F : CUDA_R_32F;
    check(gemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, p.n, p.m, p.k, &one, p.b, type, p.n, p.a, type, p.k, &zero, p.out,
               type, p.n, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
  };
  return {"cuBLAS", run};
}

}  // namespace

LibraryPeers cuda_peers() { return {sum, scan, sort, matmul}; }

}  // namespace kiln::benchmarks
