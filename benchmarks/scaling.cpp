// How the time and memory of a compile grow with the kernel, for kernels that are large in different ways.

#include <kiln/kiln.hpp>

#include <benchmark/benchmark.h>
#include <sys/resource.h>

#include <algorithm>
#include <deque>

namespace kiln::benchmarks {
namespace {

// Each repeats a step of about ten operations.
using Shape = void (*)(Array<f32> data, Comptime<u32> steps);
constexpr u32 kOperationsPerStep = 10;

void arithmetic(Array<f32> data, Comptime<u32> steps) {
  Var<f32> x = data[absolute_pos()];
  for (u32 step = 0; step < *steps; ++step) x = (max(x * x, step) / (x + 1)) - (abs(x) * (x - 2)) + sqrt(x);
  data[absolute_pos()] = x;
}

void accesses(Array<f32> data, Comptime<u32> steps) {
  const Val<u32> i = absolute_pos();
  for (u32 step = 0; step < *steps; ++step) data[i + step] = data[(i * 3) + step] + data[i ^ step] + 1;
}

void branches(Array<f32> data, Comptime<u32> steps) {
  Var<f32> x = data[absolute_pos()];
  for (u32 step = 0; step < *steps; ++step) if_(x > step, [&] { x = x * x; }).else_([&] { x += data[unit_pos()]; });
  data[absolute_pos()] = x;
}

void loops(Array<f32> data, Comptime<u32> steps) {
  Var<f32> x = 0;
  for (u32 step = 0; step < *steps * 2 / 3; ++step) {
    for (const Val<u32> i : range(step, unit_pos())) x += data[i];
  }
  data[absolute_pos()] = x;
}

void live_variables(Array<f32> data, Comptime<u32> steps) {
  std::deque<Var<f32>> all(*steps);
  for (const Val<u32> i : range(unit_pos())) {
    for (u32 step = 0; step < *steps; ++step) if_(i > step, [&] { all[step] += data[i]; });
  }
  Var<f32> sum = 0;
  for (const Var<f32>& each : all) sum += each;
  data[absolute_pos()] = sum;
}

void barriers(Array<f32> data, Comptime<u32> steps) {
  const Shared<f32> tile(64);
  Var<f32> x = data[absolute_pos()];
  for (u32 step = 0; step < *steps; ++step) {
    tile[unit_pos()] = x;
    sync_cube();
    x = (x * x) + tile[(unit_pos() + step) % 64];
    sync_cube();
  }
  data[absolute_pos()] = x;
}

void exits(Array<f32> data, Comptime<u32> steps) {
  std::deque<Var<f32>> all(*steps);
  for (const Val<u32> i : range(unit_pos())) {
    for (Var<f32>& each : all) break_if((each += data[i]) == 4000);
  }
  Var<f32> sum = 0;
  for (const Var<f32>& each : all) sum += each;
  data[absolute_pos()] = sum;
}

void multiples(Array<f32> data, Comptime<u32> steps) {
  Var<u32> sum = cast<u32>(data[absolute_pos()]);
  for (u32 step = 0; step < *steps * 3; ++step) sum += unit_pos() * step;
  data[absolute_pos()] = cast<f32>(sum);
}

void selects(Array<f32> data, Comptime<u32> steps) {
  const Val<f32> x = data[absolute_pos()];
  Var<f32> found = 0;
  for (u32 step = 0; step < *steps * 3; ++step) found = select(x == step, 2 * step, found);
  data[absolute_pos()] = found;
}

template <Compiler C>
void add_compiles(const std::string& target, const C& compiler) {
  for (const auto& [name, shape] : {std::pair<std::string, Shape>{"arithmetic", arithmetic},
                                    {"accesses", accesses},
                                    {"branches", branches},
                                    {"loops", loops},
                                    {"live_variables", live_variables},
                                    {"barriers", barriers},
                                    {"exits", exits},
                                    {"multiples", multiples},
                                    {"selects", selects}}) {
    const auto run = [compiler, kernel = Kernel{name, shape}](benchmark::State& state) {
      const Buffer<f32> data = Client::open("interp").empty<f32>(64);
      const auto steps = static_cast<u32>(state.range() / kOperationsPerStep);
      for ([[maybe_unused]] auto iteration : state)
        benchmark::DoNotOptimize(kernel.compile(compiler, {64}, data, steps));
      rusage usage{};
      getrusage(RUSAGE_SELF, &usage);
      state.counters["peak_MiB"] = static_cast<double>(usage.ru_maxrss) / 1024;
      state.counters["kir_lines"] = static_cast<double>(std::ranges::count(kernel.kir({64}, data, steps), '\n'));
    };
    // NOLINTNEXTLINE(*NewDeleteLeaks): the library keeps it.
    benchmark::RegisterBenchmark((target + "/").append(name).c_str(), run)
        ->Arg(1'000)
        ->Arg(10'000)
        ->Arg(100'000)
        ->Unit(benchmark::kMillisecond);
  }
}

}  // namespace
}  // namespace kiln::benchmarks

int main(int argc, char** argv) {
  using kiln::benchmarks::add_compiles;
  benchmark::Initialize(&argc, argv);
  add_compiles("cuda_source", kiln::CudaCompiler({.stage = kiln::CudaCompiler::Stage::source}));
#ifdef KILN_HAS_VULKAN
  add_compiles("spirv", kiln::SpirvCompiler{});
#endif
#ifdef KILN_HAS_CPU
  add_compiles("cpu", kiln::CpuCompiler{});
#endif
  benchmark::RunSpecifiedBenchmarks();
}
