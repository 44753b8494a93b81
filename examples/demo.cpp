// Compiles a kernel, prints it as CUDA, checks it against plain C++ and times the two.
#include <kiln/kiln.hpp>

#include <fmt/format.h>
#include <sys/resource.h>

#include <iostream>
#include <vector>

using namespace kiln;

namespace {

constexpr u32 kSide = 1024;
constexpr u32 kLimit = 256;
constexpr f32 kStep = 3.F / kSide;

// One unit for each pixel, as on a GPU. Neighbours leave the loop at different times.
void mandelbrot(Array<u32> counts) {
  Val<f32> real = cast<f32>(absolute_pos_x()) * kStep - 2.F;
  Val<f32> imaginary = cast<f32>(absolute_pos_y()) * kStep - 1.5F;
  Var<f32> x = 0.F;
  Var<f32> y = 0.F;
  Var<u32> count = 0;
  while_([&] { return count < kLimit && x * x + y * y <= 4.F; },
         [&] {
           Val<f32> next = x * x - y * y + real;
           y = 2.F * x * y + imaginary;
           x = next;
           count += 1;
         });
  counts[absolute_pos()] = count;
}

// Strict math rounds as plain C++ does, so the two must agree in every pixel.
constexpr Kernel kMandelbrot{"mandelbrot", mandelbrot, KernelOptions{.math = Math::strict}};

void plain_mandelbrot(std::vector<u32>& counts) {
  for (u32 row = 0; row < kSide; ++row) {
    for (u32 column = 0; column < kSide; ++column) {
      const f32 real = static_cast<f32>(column) * kStep - 2.F;
      const f32 imaginary = static_cast<f32>(row) * kStep - 1.5F;
      f32 x = 0;
      f32 y = 0;
      u32 count = 0;
      for (; count < kLimit && x * x + y * y <= 4.F; ++count) {
        const f32 next = x * x - y * y + real;
        y = 2.F * x * y + imaginary;
        x = next;
      }
      counts[row * kSide + column] = count;
    }
  }
}

double milliseconds(Seconds time) { return 1000 * time.count(); }

double peak_mebibytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<double>(usage.ru_maxrss) / 1024;
}

}  // namespace

int main() try {
  Client client = Client::open("cpu");
  Buffer<u32> counts = client.empty<u32>(kSide * kSide);
  const CubeDim cube{16, 16};
  const MeasureResult kiln_time =
      measure(client, [&] { kMandelbrot.launch(client, CubeCount{kSide / cube.x, kSide / cube.y}, cube, counts); });

  // The clock of the CPU device is the host's, so it can time plain C++ too.
  std::vector<u32> expected(counts.size());
  const MeasureResult plain_time = measure(client, [&] { plain_mandelbrot(expected); }, {.least_samples = 3});
  if (client.download(counts) != expected) {
    std::cerr << "The kernel's result differs from plain C++'s.\n";
    return 1;
  }

  fmt::print("The function `mandelbrot` in examples/demo.cpp, as kiln writes it for an NVIDIA GPU:\n\n{}\n",
             kMandelbrot.compile(CudaCompiler({.stage = CudaCompiler::Stage::source}), cube, counts).source);

  const CpuCompiler compiler;
  fmt::print("The same function, {0} x {0}, on {1} ({2}, planes of {3})\n", kSide, compiler.arch(),
             compiler.instruction_set(), compiler.plane_dim());
  fmt::print("  Result                 equal to plain C++ in all {} pixels\n", expected.size());
  fmt::print("  Trace and compile      {:.1f} ms\n", milliseconds(kiln_time.compile));
  fmt::print("  Plain C++, one core    {:.1f} ms\n", milliseconds(plain_time.median));
  fmt::print("  kiln, every core       {:.1f} ms\n", milliseconds(kiln_time.median));
  fmt::print("  Speed-up               {:.1f}x\n", plain_time.median / kiln_time.median);
  fmt::print("  Peak memory            {:.0f} MiB, buffers included\n", peak_mebibytes());
  return 0;
} catch (const Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
