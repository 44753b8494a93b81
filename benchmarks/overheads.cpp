// What kiln itself spends on a compile, and whether launches leave memory behind.

#include "kernels.hpp"

#include <kiln/ir/pipeline.hpp>
#include <kiln/ir/text.hpp>

#include <benchmark/benchmark.h>
#include <unistd.h>

#include <fstream>

namespace kiln::benchmarks {
namespace {

constexpr Kernel kMatmul{"matmul_tiled", kernels::matmul_tiled};
constexpr CubeDim kTile{16, 16};

struct Matrices {
  Client client = Client::open("interp");
  Buffer<f32> c = client.empty<f32>(256);
  Buffer<f32> a = client.empty<f32>(256);
  Buffer<f32> b = client.empty<f32>(256);
};

template <Compiler C>
void from_ir(benchmark::State& state, const C& compiler) {
  const Matrices m;
  const ir::Function function = ir::prepare(ir::parse(kMatmul.kir(kTile, m.c, m.a, m.b, 16), "matmul_tiled.kir"));
  const Specialisation usual{.buffers = {3, {.exclusive = true, .aligned = true}}};
  for ([[maybe_unused]] auto iteration : state) benchmark::DoNotOptimize(compiler.compile(function, usual));
}

template <Compiler C>
void from_trace(benchmark::State& state, const C& compiler) {
  const Matrices m;
  for ([[maybe_unused]] auto iteration : state)
    benchmark::DoNotOptimize(kMatmul.compile(compiler, kTile, m.c, m.a, m.b, 16));
}

BENCHMARK_CAPTURE(from_trace, cuda_source, CudaCompiler({.stage = CudaCompiler::Stage::source}))
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(from_trace, hip_source, HipCompiler({.stage = HipCompiler::Stage::source}))
    ->Unit(benchmark::kMillisecond);
#ifdef KILN_HAS_NVPTX
BENCHMARK_CAPTURE(from_trace, nvptx, NvptxCompiler({.stage = NvptxCompiler::Stage::source}))
    ->Unit(benchmark::kMillisecond);
#endif
#ifdef KILN_HAS_CPU
BENCHMARK_CAPTURE(from_trace, cpu, CpuCompiler{})->Unit(benchmark::kMillisecond);
#endif
#ifdef KILN_HAS_VULKAN
BENCHMARK_CAPTURE(from_ir, spirv, SpirvCompiler{})->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(from_trace, spirv, SpirvCompiler{})->Unit(benchmark::kMillisecond);
#endif

double resident_mebibytes() {
  double pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * static_cast<double>(sysconf(_SC_PAGESIZE)) / (1 << 20);
}

// On the default device, with no wait until the end.
void million_launches(benchmark::State& state) {
  const Client client = Client::open();
  const Buffer<f32> x = client.zeros<f32>(64);
  const Buffer<f32> y = client.zeros<f32>(64);
  constexpr Kernel kSaxpy{"saxpy", kernels::saxpy};
  int launches = 0;
  for ([[maybe_unused]] auto iteration : state) {
    kSaxpy.launch(client, {1}, {64}, y, x, 2.F, 64);
    if (++launches == state.max_iterations / 10) state.counters["MiB_after_a_tenth"] = resident_mebibytes();
  }
  state.counters["MiB_after_all"] = resident_mebibytes();
  state.SetLabel(client.properties().name);
  client.sync();
}
BENCHMARK(million_launches)->Iterations(1'000'000)->UseRealTime()->Unit(benchmark::kMicrosecond);

}  // namespace
}  // namespace kiln::benchmarks

BENCHMARK_MAIN();
