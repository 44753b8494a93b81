// The size and inputs of each workload. Matrices are row-major.

#include <utility>

#include "benchmarks/checks.hpp"
#include "benchmarks/inputs.hpp"

namespace kiln::benchmarks {
namespace {

using std::uint32_t;

using Check = void (*)(const Arguments&, const Arguments&);

constexpr uint32_t kTile = 16;

// `units` units in a row.
Problem linear(std::string kernel, uint32_t units, Arguments list, Check check, std::size_t outputs = 1) {
  return {std::move(kernel), {units / kUnits, 1}, {kUnits, 1}, std::move(list), outputs, check};
}

// `side` by `side` units.
Problem square(std::string kernel, uint32_t side, Arguments list, Check check) {
  return {std::move(kernel), {side / kTile, side / kTile}, {kTile, kTile}, std::move(list), 1, check};
}

Problem multiplying(std::function<double()> count, Problem problem) {
  problem.multiplications = std::move(count);
  return problem;
}

Problem saxpy(uint32_t n) {
  return linear("saxpy", n, arguments(uniform(n, 2, -1, 1), uniform(n, 1, -1, 1), 2.5F, n), check_saxpy);
}

Problem gelu(uint32_t n) {
  return linear("gelu", n, arguments(unwritten_floats(n), uniform(n, 1, -4, 4), n), check_gelu);
}

Problem black_scholes(uint32_t n) {
  constexpr float kRate = 0.02F;
  constexpr float kVolatility = 0.3F;
  return linear("black_scholes", n,
                arguments(unwritten_floats(n), unwritten_floats(n), uniform(n, 1, 10, 100), uniform(n, 2, 10, 100),
                          uniform(n, 3, 0.25F, 5), kRate, kVolatility, n),
                check_black_scholes, 2);
}

Problem reduce(uint32_t n) {
  return linear("reduce", n, arguments(unwritten_floats(n / kUnits), uniform(n, 1, 0, 1)), check_reduce);
}

Problem softmax(uint32_t rows) {
  const uint32_t size = rows * kSoftmaxRow;
  return linear("softmax", rows * kUnits, arguments(unwritten_floats(size), uniform(size, 1, -8, 8)), check_softmax);
}

Problem image(std::string kernel, uint32_t n, Check check) {
  return square(std::move(kernel), n, arguments(unwritten_floats(n * n), uniform(n * n, 1, 0, 1), n), check);
}

// A unit computes `block` by `block` elements.
Problem matmul(std::string kernel, uint32_t n, uint32_t block) {
  return multiplying(
      [=] { return 1.0 * n * n * n; },
      square(std::move(kernel), n / block,
             arguments(unwritten_floats(n * n), uniform(n * n, 1, -1, 1), uniform(n * n, 2, -1, 1), n), check_matmul));
}

Problem mandelbrot(uint32_t n, uint32_t limit) {
  return multiplying([=] { return 3 * mandelbrot_trips(n, limit); },
                     square("mandelbrot", n, arguments(unwritten_words(n * n), n, limit), check_mandelbrot));
}

Problem histogram(uint32_t n) {
  constexpr uint32_t kBytesPerUnit = 64;
  return linear("histogram", n / kBytesPerUnit, arguments(Words(256), random_bits<Bytes>(n, 8)), check_histogram);
}

Problem scan(uint32_t n) {
  return linear("scan", n, arguments(unwritten_words(n), random_bits<Words>(n, 8)), check_scan);
}

Problem nbody(uint32_t n) {
  constexpr float kSoften = 0.01F;
  return multiplying(
      [=] { return 9.0 * n * n; },
      linear("nbody", n, arguments(unwritten_floats(4 * n), uniform(4 * n, 1, 0, 1), kSoften, n), check_nbody));
}

Problem spmv(uint32_t row_bits, uint32_t per_row) {
  const uint32_t n = 1U << row_bits;
  Words start(n + 1);
  for (uint32_t row = 0; row <= n; ++row) start[row] = row * per_row;
  return linear("spmv", n,
                arguments(unwritten_floats(n), std::move(start), random_bits<Words>(n * per_row, row_bits),
                          uniform(n * per_row, 2, -1, 1), uniform(n, 3, -1, 1), n),
                check_spmv);
}

Problem layer_norm(uint32_t rows, uint32_t width) {
  return linear("layer_norm", rows * kUnits,
                arguments(unwritten_floats(rows * width), uniform(rows * width, 1, -2, 3),
                          uniform(width, 2, 0.5F, 1.5F), uniform(width, 3, -1, 1), width),
                check_layer_norm);
}

Problem attention(uint32_t heads, uint32_t n) {
  constexpr uint32_t kQueries = 64;  // In a cube.
  constexpr float kScale = 0.18F;
  const uint32_t size = heads * n * kFeatures;
  return multiplying([=] { return 3.0 * size * n; },
                     {"attention",
                      {n / kQueries, heads},
                      {kQueries, 1},
                      arguments(unwritten_floats(size), uniform(size, 1, -2, 2), uniform(size, 2, -2, 2),
                                uniform(size, 3, -1, 1), kScale, n),
                      1,
                      check_attention});
}

Problem convolution(uint32_t n, uint32_t taps) {
  return multiplying(
      [=] { return 1.0 * n * n * taps * taps; },
      square("convolution", n,
             arguments(unwritten_floats(n * n), uniform(n * n, 1, 0, 1), uniform(taps * taps, 2, -1, 1), n, taps),
             check_convolution));
}

Problem bitonic(uint32_t n, uint32_t distance, uint32_t run) {
  return linear("bitonic", n, arguments(unwritten_words(n), random_bits<Words>(n, 31), distance, run), check_bitonic);
}

Problem fft(uint32_t points, uint32_t span) {
  return linear("fft", points / 2,
                arguments(unwritten_floats(2 * points), uniform(2 * points, 1, -1, 1), span, points / 2), check_fft);
}

Problem ray_march(uint32_t n, uint32_t limit) {
  return multiplying([=] { return 10 * ray_march_trips(n, limit); },
                     square("ray_march", n, arguments(unwritten_floats(n * n), n, limit), check_ray_march));
}

}  // namespace

std::vector<Workload> throughput_workloads(bool small) {
  const uint32_t less = small ? 8 : 0;  // Bits of a length, and half as many of a side.
  const auto length = [=](uint32_t bits) { return 1U << (bits - less); };
  const auto side = [=](uint32_t bits) { return 1U << (bits - (less / 2)); };
  return {
      {"saxpy", [=] { return saxpy(length(24)); }},
      {"saxpy_small", [=] { return saxpy(length(16)); }},
      {"gelu", [=] { return gelu(length(22)); }},
      {"black_scholes", [=] { return black_scholes(length(20)); }},
      {"reduce", [=] { return reduce(length(24)); }},
      {"softmax", [=] { return softmax(length(12)); }},
      {"transpose", [=] { return image("transpose", side(12), check_transpose); }},
      {"matmul_tiled", [=] { return matmul("matmul_tiled", side(10), 1); }},
      {"matmul_register", [=] { return matmul("matmul_register", side(10), 4); }},
      {"stencil", [=] { return image("stencil", side(12), check_stencil); }},
      {"mandelbrot", [=] { return mandelbrot(side(10), 256); }},
      {"histogram", [=] { return histogram(length(24)); }},
      {"scan", [=] { return scan(length(22)); }},
      {"nbody", [=] { return nbody(side(13)); }},
      {"spmv", [=] { return spmv(20 - less, 16); }},
      {"further/layer_norm", [=] { return layer_norm(length(12), 1024); }},
      {"further/attention", [=] { return attention(small ? 1 : 4, side(10)); }},
      {"further/convolution", [=] { return convolution(side(11), 5); }},
      {"further/bitonic", [=] { return bitonic(length(21), 8, 1024); }},
      {"further/fft", [=] { return fft(length(20), 1024); }},
      {"further/ray_march", [=] { return ray_march(side(10), 96); }},
  };
}

std::vector<Workload> compile_workloads() {
  return {
      {"compile/first", [] { return saxpy(1 << 16); }},
      {"compile/later", [] { return matmul("matmul_tiled", 64, 1); }},
  };
}

Workload launch_workload() {
  return {"launch/empty",
          [] { return Problem{"empty", {1, 1}, {1, 1}, {}, 0, [](const Arguments&, const Arguments&) {}}; }};
}

Workload enqueue_workload() {
  return {"launch/enqueue", [] { return saxpy(kUnits); }};
}

}  // namespace kiln::benchmarks
