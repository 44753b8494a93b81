// What kiln itself spends on a compile, on a first launch and on a graph, whether memory stays flat, and how
// the `cpu` device takes more data and no work.

#include <kiln/ir/text.hpp>

#include <benchmark/benchmark.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <random>

#include "benchmarks/kernels.hpp"
#include "codegen/back_end.hpp"
#include "ir/pipeline.hpp"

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
BENCHMARK_CAPTURE(from_ir, wgsl, WgslCompiler{})->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(from_trace, wgsl, WgslCompiler{})->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(from_trace, opencl, OpenClCompiler{})->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(from_trace, msl, MetalCompiler{})->Unit(benchmark::kMillisecond);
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

#ifdef KILN_HAS_NVPTX
// As the `cuda` device compiles a kernel that it will launch on an H100.
codegen::EntryPoint compile_to_launch(void (*body)(Array<f32>, Array<const f32>, Val<u32>), std::string_view back_end,
                                      Bounds bounds) {
  const Matrices m;
  const std::string text = Kernel{"k", body, {.bounds = bounds}}.kir(kTile, m.c, m.a, 16);
  const Specialisation usual{.buffers = {2, {.exclusive = true, .aligned = true}}};
  return compile(ir::prepare(ir::parse(text, "k.kir")), codegen::find_target(back_end, {"sm_90"}),
                 {.specialisation = usual, .wants_source = false, .launch_finds_interior = true})
      .repr.entry;
}

void transpose_to_cubin(benchmark::State& state, Bounds bounds) {
  for ([[maybe_unused]] auto iteration : state)
    benchmark::DoNotOptimize(compile_to_launch(kernels::transpose, "cuda", bounds));
}
BENCHMARK_CAPTURE(transpose_to_cubin, checked, Bounds::checked)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(transpose_to_cubin, unchecked, Bounds::unchecked)->Unit(benchmark::kMillisecond);

// What the first launch with each size pays to find the cubes that are away from a stencil's edges.
void find_interior(benchmark::State& state) {
  constexpr u32 kSide = 4000;
  const codegen::EntryPoint image = compile_to_launch(kernels::stencil, "nvptx", Bounds::checked);
  std::vector<std::byte> arguments(image.arguments.bytes);
  for (const codegen::ArgumentLayout::Field& field : image.arguments.fields) {
    const u32 number = field.parameter < 2 ? kSide * kSide : kSide;
    std::memcpy(&arguments[field.offset], &number, sizeof number);
  }
  for ([[maybe_unused]] auto iteration : state)
    benchmark::DoNotOptimize(image.interior.find(arguments.data(), {kSide / 16, kSide / 16, 1}));
}
BENCHMARK(find_interior)->Unit(benchmark::kMicrosecond);
#endif

double resident_mebibytes() {
  double pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * static_cast<double>(sysconf(_SC_PAGESIZE)) / (1 << 20);
}

constexpr Kernel kSaxpy{"saxpy", kernels::saxpy};

// On the default device, with no wait until the end.
void watch_memory(benchmark::State& state, void (*step)(const Client&, const Buffer<f32>&, u32 number)) {
  const Client client = Client::open();
  const Buffer<f32> data = client.zeros<f32>(64);
  u32 steps = 0;
  for ([[maybe_unused]] auto iteration : state) {
    step(client, data, steps);
    if (++steps == state.max_iterations / 4) state.counters["MiB_after_a_quarter"] = resident_mebibytes();
  }
  state.counters["MiB_after_all"] = resident_mebibytes();
  state.SetLabel(client.properties().name);
  client.sync();
}

void allocate_and_launch(const Client& client, const Buffer<f32>& data, u32 number) {
  kSaxpy.launch(client, {1}, {64}, client.empty<f32>(64 + (number * 7919 % 100'000)), data, 2.F, 64);
}

void launch_a_new_kernel(const Client& client, const Buffer<f32>& data, u32 number) {
  const Kernel add{"add", [](Array<f32> to, Comptime<u32> amount) { to[absolute_pos()] += static_cast<f32>(*amount); }};
  add.launch(client, {1}, {64}, data, number);
}

BENCHMARK_CAPTURE(watch_memory, launches, allocate_and_launch)->Iterations(1'000'000)->UseRealTime();
BENCHMARK_CAPTURE(watch_memory, kernels, launch_a_new_kernel)->Iterations(5'000)->UseRealTime();

// Run each alone, so that it is the process's first: once on an empty KILN_CACHE_DIR, and then again.
void first_launch(benchmark::State& state, bool is_matmul) {
  const Client client = Client::open();
  const std::array all{client.zeros<f32>(256), client.zeros<f32>(256), client.zeros<f32>(256)};
  for ([[maybe_unused]] auto iteration : state) {
    is_matmul ? kMatmul.launch(client, {1}, kTile, all[0], all[1], all[2], 16)
              : kSaxpy.launch(client, {1}, {256}, all[0], all[1], 2.F, 256);
    client.sync();
  }
  state.SetLabel(client.statistics().disk_hits > 0 ? "warm" : "cold");
}
BENCHMARK_CAPTURE(first_launch, saxpy, false)->Iterations(1)->UseRealTime()->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(first_launch, matmul_tiled, true)->Iterations(1)->UseRealTime()->Unit(benchmark::kMillisecond);

// `measuring.py` runs it with and without KILN_TRACE. Each launch is within the trace's limit on events.
void cached_launch(benchmark::State& state) {
  const Client client = Client::open();
  const std::array all{client.zeros<f32>(64), client.zeros<f32>(64)};
  const auto launch = [&] { kSaxpy.launch(client, {1}, {64}, all[0], all[1], 2.F, 64); };
  launch();
  for ([[maybe_unused]] auto iteration : state) launch();
  client.sync();
}
BENCHMARK(cached_launch)->Iterations(200'000)->UseRealTime();

// `is_awaited` adds a wait to each launch.
void launch_on_a_stream(benchmark::State& state, bool is_awaited) {
  const Stream stream(Client::open());
  const std::array all{stream.zeros<f32>(64), stream.zeros<f32>(64)};
  const auto launch = [&] { kSaxpy.launch(stream, {1}, {64}, all[0], all[1], 2.F, 64); };
  launch();
  stream.sync();
  for ([[maybe_unused]] auto iteration : state) {
    launch();
    if (is_awaited) stream.sync();
  }
  stream.sync();
}
BENCHMARK_CAPTURE(launch_on_a_stream, alone, false)->Iterations(200'000)->UseRealTime();
BENCHMARK_CAPTURE(launch_on_a_stream, with_sync, true)->Iterations(200'000)->UseRealTime();

#ifdef KILN_HAS_CPU
void launch_by_launcher(benchmark::State& state, bool is_awaited) {
  const Client client = Client::open("cpu");
  const std::array all{client.zeros<f32>(64), client.zeros<f32>(64)};
  const Module module(client, kSaxpy.compile(CpuCompiler{}, {64}, all[0], all[1], 2.F, 64));
  const Launcher launcher{
      Stream(client), TypedKernel<Buffer<f32>, Buffer<f32>, f32, u32>(module, "saxpy"), {{1}, {64}}};
  for ([[maybe_unused]] auto iteration : state) {
    if (is_awaited) {
      launcher.launch(all[0], all[1], 2.F, 64);
    } else {
      launcher.launch_async(all[0], all[1], 2.F, 64);
    }
  }
  client.sync();
}
BENCHMARK_CAPTURE(launch_by_launcher, launch, true)->Iterations(200'000)->UseRealTime();
BENCHMARK_CAPTURE(launch_by_launcher, launch_async, false)->Iterations(200'000)->UseRealTime();
#endif

// The buffers are in no order of address.
void many_buffers(benchmark::State& state) {
  const Client client = Client::open();
  const Kernel ends{"ends", [](std::vector<Array<f32>> all) { all.front()[0] = all.back()[0]; }};
  std::vector<Buffer<f32>> all(state.range());
  for (Buffer<f32>& buffer : all) buffer = client.zeros<f32>(4);
  std::ranges::shuffle(all, std::mt19937(1));
  ends.launch(client, {1}, {1}, all);
  for ([[maybe_unused]] auto iteration : state) ends.launch(client, {1}, {1}, all);
  client.sync();
}
BENCHMARK(many_buffers)->RangeMultiplier(10)->Range(10, 10'000)->Unit(benchmark::kMicrosecond);

void hundred_launches(benchmark::State& state, bool as_graph) {
  const Client client = Client::open();
  const std::array all{client.zeros<f32>(256), client.zeros<f32>(256)};
  const auto launches = [&](const Client& on) {
    for (int round = 0; round < 100; ++round) kSaxpy.launch(on, {1}, {256}, all[0], all[1], 2.F, 256);
  };
  const LaunchGraph graph(client, launches);
  for ([[maybe_unused]] auto iteration : state) {
    as_graph ? graph.launch(client) : launches(client);
    client.sync();
  }
}
BENCHMARK_CAPTURE(hundred_launches, one_by_one, false)->UseRealTime()->Unit(benchmark::kMicrosecond);
BENCHMARK_CAPTURE(hundred_launches, as_a_graph, true)->UseRealTime()->Unit(benchmark::kMicrosecond);

// Both sizes are far past the caches. The memory is what launches add once the buffers are resident and the code
// exists.
void more_data(benchmark::State& state) {
  constexpr u32 kSide = 4096;
  const auto rows = static_cast<u32>(state.range(0));
  const Client client = Client::open("cpu");
  const std::vector<f32> ones(u64{rows} * kSide, 1.F);
  const std::array all{client.upload(ones), client.upload(ones)};
  const Kernel softmax{"softmax", kernels::softmax};
  softmax.launch(client, {1}, {256}, all[0], all[1]);
  const double before = resident_mebibytes();
  for ([[maybe_unused]] auto iteration : state) softmax.launch(client, {rows * (kSide / 1024)}, {256}, all[0], all[1]);
  state.counters["MiB_added"] = resident_mebibytes() - before;
}
BENCHMARK(more_data)->Arg(4096)->Arg(40960)->UseRealTime()->Unit(benchmark::kMillisecond);

// Its CPU column is the whole process's time over a second of rest.
void idle_pool(benchmark::State& state) {
  const Client client = Client::open("cpu");
  const Buffer<f32> data = client.zeros<f32>(1 << 20);
  kSaxpy.launch(client, {4096}, {256}, data, data, 2.F, 1 << 20);
  for ([[maybe_unused]] auto iteration : state) sleep(1);
}
BENCHMARK(idle_pool)->Iterations(1)->MeasureProcessCPUTime()->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace kiln::benchmarks

BENCHMARK_MAIN();
