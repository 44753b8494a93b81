#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <stdexcept>

#include "benchmarks/library_peers.hpp"

namespace kiln::benchmarks {
namespace {

using Vector = std::uint32_t __attribute__((vector_size(__BIGGEST_ALIGNMENT__)));
constexpr std::size_t kLanes = sizeof(Vector) / sizeof(std::uint32_t);

Peer read_memory(const float* in, float* /*out*/, std::size_t size) {
  const auto run = [from = reinterpret_cast<const volatile Vector*>(in), size] {
#pragma omp parallel for schedule(static)
    for (std::size_t index = 0; index < size / kLanes; ++index) [[maybe_unused]]
      const Vector seen = from[index];
  };
  return {"a read of memory", run, false};
}

Peer copy_memory(const std::uint32_t* in, std::uint32_t* out, std::size_t size) {
  const auto run = [from = reinterpret_cast<const volatile Vector*>(in), to = reinterpret_cast<Vector*>(out), size] {
#pragma omp parallel for schedule(static)
    for (std::size_t index = 0; index < size / kLanes; ++index) to[index] = from[index];
  };
  return {"a copy of memory", run, false};
}

Peer standard_sort(std::uint32_t* keys, std::size_t size) {
  return {"std::sort", [=] { std::sort(keys, keys + size); }};
}

// OpenBLAS picks its kernels as it is loaded, and takes a processor that is newer than itself for an old one.
// It is held to AVX2 where kiln is held to another processor.
void* open_openblas([[maybe_unused]] bool allows_avx512) {
#ifdef __x86_64__
  if (allows_avx512 && __builtin_cpu_supports("avx512vl")) {
    setenv("OPENBLAS_CORETYPE", "SkylakeX", 1);
  } else if (__builtin_cpu_supports("avx2")) {
    setenv("OPENBLAS_CORETYPE", __builtin_cpu_is("amd") ? "Zen" : "Haswell", 1);
  }
#endif
  void* library = dlopen("libopenblas.so.0", RTLD_NOW);
  if (library == nullptr) throw std::runtime_error(dlerror());
  return library;
}

Peer openblas(const Product& p) {
  constexpr int kRowMajor = 101;
  constexpr int kAsItIs = 111;
  using Gemm = void(int, int, int, int, int, int, float, const void*, int, const void*, int, float, void*, int);
  static void* const library = open_openblas(std::getenv("KILN_CPU_ARCH") == nullptr);
  auto* gemm = reinterpret_cast<Gemm*>(dlsym(library, "cblas_sgemm"));
  auto* core_name = reinterpret_cast<const char* (*)()>(dlsym(library, "openblas_get_corename"));
  return {std::string("OpenBLAS, ") + core_name(),
          [=] { gemm(kRowMajor, kAsItIs, kAsItIs, p.m, p.n, p.k, 1, p.a, p.k, p.b, p.n, 0, p.out, p.n); }};
}

}  // namespace

LibraryPeers cpu_peers() { return {read_memory, copy_memory, standard_sort, openblas}; }

}  // namespace kiln::benchmarks
