#include <algorithm>
#include <complex>
#include <numbers>
#include <numeric>
#include <span>

#include "benchmarks/checks.hpp"
#include "benchmarks/expect.hpp"

namespace kiln::benchmarks {
namespace {

using std::size_t;
using std::uint32_t;

double scene(double x, double y, double z) {
  const auto cell = [](double a) { return a - (2 * std::floor(a / 2)) - 1; };
  return std::min(std::sqrt((cell(x) * cell(x)) + (y * y) + (cell(z) * cell(z))) - 0.5, y + 0.75);
}

struct Ray {
  double light;
  uint32_t steps;
};

Ray march(uint32_t pixel, uint32_t n, uint32_t limit) {
  const uint32_t row = pixel / n;
  const double u = (1.0 * (pixel % n) / n) - 0.5;
  const double v = 0.25 - (1.0 * row / n);
  const double dz = 1 / std::sqrt((u * u) + (v * v) + 1);
  double t = 0;
  uint32_t step = 0;
  for (; step < limit && t <= 40; ++step) {
    const double x = 0.3 + (t * u * dz);
    const double y = 1.5 + (t * v * dz);
    const double distance = scene(x, y, t * dz);
    if (distance < 1e-3)
      return {std::max((scene(x + 0.03, y + 0.04, t * dz) - distance) * 20, 0.1) * std::exp(-t / 20), step + 1};
    t += distance;
  }
  return {0, step};
}

}  // namespace

void check_layer_norm(const Arguments& arguments, const Arguments& outputs) {
  const auto [x, gain, bias, width] = unpack<Floats, Floats, Floats, uint32_t>(arguments, 1);
  const auto [out] = unpack<Floats>(outputs);
  for (size_t first = 0; first < x.size(); first += width) {
    const auto row = std::span(x).subspan(first, width);
    const double mean = std::accumulate(row.begin(), row.end(), 0.0) / width;
    double squares = 0;
    for (const double value : row) squares += (value - mean) * (value - mean);
    const double deviation = std::sqrt((squares / width) + 1e-5);
    for (size_t j = 0; j < width; ++j)
      expect(out, first + j, ((row[j] - mean) / deviation * gain[j]) + bias[j], {.absolute = 1e-5});
  }
}

void check_attention(const Arguments& arguments, const Arguments& outputs) {
  const auto [q, k, v, scale, n] = unpack<Floats, Floats, Floats, float, uint32_t>(arguments, 1);
  const auto [out] = unpack<Floats>(outputs);
  for (size_t query = 0; query < q.size() / kFeatures; ++query) {
    std::array<double, kFeatures> sum{};
    double total = 0;
    for (size_t key = query / n * n; key < ((query / n) + 1) * n; ++key) {
      double score = 0;
      for (size_t d = 0; d < kFeatures; ++d) score += double{q[(query * kFeatures) + d]} * k[(key * kFeatures) + d];
      const double weight = std::exp(score * scale);
      total += weight;
      for (size_t d = 0; d < kFeatures; ++d) sum[d] += weight * v[(key * kFeatures) + d];
    }
    for (size_t d = 0; d < kFeatures; ++d) expect(out, (query * kFeatures) + d, sum[d] / total, {.absolute = 1e-5});
  }
}

void check_convolution(const Arguments& arguments, const Arguments& outputs) {
  const auto [in, weights, n, taps] = unpack<Floats, Floats, uint32_t, uint32_t>(arguments, 1);
  const auto [out] = unpack<Floats>(outputs);
  const size_t radius = taps / 2;
  const size_t last = n - 1;
  const auto inside = [&](size_t shifted) { return std::clamp(shifted, radius, last + radius) - radius; };
  for (size_t i = 0; i < in.size(); ++i) {
    double sum = 0;
    for (size_t dy = 0; dy < taps; ++dy) {
      const size_t row = inside((i / n) + dy) * n;
      for (size_t dx = 0; dx < taps; ++dx) sum += double{weights[(dy * taps) + dx]} * in[row + inside((i % n) + dx)];
    }
    expect(out, i, sum, {.absolute = 1e-5});
  }
}

void check_bitonic(const Arguments& arguments, const Arguments& outputs) {
  const auto [in, distance, run] = unpack<Words, uint32_t, uint32_t>(arguments, 1);
  const auto [out] = unpack<Words>(outputs);
  for (size_t i = 0; i < in.size(); ++i) {
    if (i / distance % 2 != 0) continue;
    const auto [low, high] = std::minmax(in[i], in[i + distance]);
    const bool rises = i / run % 2 == 0;
    expect(out, i, rises ? low : high, kExact);
    expect(out, i + distance, rises ? high : low, kExact);
  }
}

void check_fft(const Arguments& arguments, const Arguments& outputs) {
  const auto [in, span, half] = unpack<Floats, uint32_t, uint32_t>(arguments, 1);
  const auto& out = std::get<Floats>(outputs[0]);
  const auto expect_point = [&](size_t index, std::complex<double> value) {
    expect(out, 2 * index, value.real(), {.absolute = 1e-5});
    expect(out, (2 * index) + 1, value.imag(), {.absolute = 1e-5});
  };
  for (size_t i = 0; i < half; ++i) {
    const std::complex<double> even(in[2 * i], in[(2 * i) + 1]);
    const std::complex<double> odd(in[2 * (i + half)], in[(2 * (i + half)) + 1]);
    const std::complex<double> turned = odd * std::polar(1.0, -std::numbers::pi * static_cast<double>(i % span) / span);
    const size_t first = (i / span * 2 * span) + (i % span);
    expect_point(first, even + turned);
    expect_point(first + span, even - turned);
  }
}

void check_ray_march(const Arguments& arguments, const Arguments& outputs) {
  const auto [n, limit] = unpack<uint32_t, uint32_t>(arguments, 1);
  const auto [out] = unpack<Floats>(outputs);
  size_t different = 0;
  for (uint32_t pixel = 0; pixel < n * n; ++pixel)
    different += std::abs(out[pixel] - march(pixel, n, limit).light) <= 1e-3 ? 0 : 1;
  expect_few(different, out.size());
}

double ray_march_trips(uint32_t n, uint32_t limit) {
  double trips = 0;
  for (uint32_t pixel = 0; pixel < n * n; ++pixel) trips += march(pixel, n, limit).steps;
  return trips;
}

}  // namespace kiln::benchmarks
