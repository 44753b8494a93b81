#include "benchmarks/checks.hpp"

#include <cmath>
#include <numbers>
#include <numeric>
#include <span>
#include <tuple>
#include <utility>

#include "benchmarks/expect.hpp"

namespace kiln::benchmarks {
namespace {

using std::size_t;
using std::uint32_t;

double normal_cdf(double x) { return 0.5 + 0.5 * std::erf(x / std::numbers::sqrt2); }

uint32_t escape_count(uint32_t pixel, uint32_t n, uint32_t limit) {
  const uint32_t row = pixel / n;
  const double real = -2 + (3.0 * (pixel % n) / n);
  const double imaginary = -1.5 + (3.0 * row / n);
  double x = 0;
  double y = 0;
  uint32_t count = 0;
  for (; count < limit && x * x + y * y <= 4; ++count) {
    std::tie(x, y) = std::pair{x * x - y * y + real, 2 * x * y + imaginary};
  }
  return count;
}

}  // namespace

void check_saxpy(const Arguments& arguments, const Arguments& outputs) {
  const auto [y, x, a] = unpack<Floats, Floats, float>(arguments);
  const auto [out] = unpack<Floats>(outputs);
  for (size_t i = 0; i < y.size(); ++i) expect(out, i, double{a} * x[i] + y[i], {.absolute = 1e-6});
}

void check_gelu(const Arguments& arguments, const Arguments& outputs) {
  const auto [x] = unpack<Floats>(arguments, 1);
  const auto [out] = unpack<Floats>(outputs);
  for (size_t i = 0; i < x.size(); ++i) expect(out, i, x[i] * normal_cdf(x[i]), {.absolute = 1e-5});
}

void check_black_scholes(const Arguments& arguments, const Arguments& outputs) {
  const auto [spot, strike, years, rate, vol] = unpack<Floats, Floats, Floats, float, float>(arguments, 2);
  const auto [call, put] = unpack<Floats, Floats>(outputs);
  for (size_t i = 0; i < spot.size(); ++i) {
    const double s = spot[i];
    const double t = years[i];
    const double spread = vol * std::sqrt(t);
    const double d1 = (std::log(s / strike[i]) + (rate + 0.5 * vol * vol) * t) / spread;
    const double discounted = strike[i] * std::exp(-rate * t);
    const double price = s * normal_cdf(d1) - discounted * normal_cdf(d1 - spread);
    expect(call, i, price, {.absolute = 1e-3});
    expect(put, i, price - s + discounted, {.absolute = 1e-3});
  }
}

void check_reduce(const Arguments& arguments, const Arguments& outputs) {
  const auto [x] = unpack<Floats>(arguments, 1);
  const auto [partial] = unpack<Floats>(outputs);
  for (size_t cube = 0; cube < x.size() / kUnits; ++cube) {
    const auto part = std::span(x).subspan(cube * kUnits, kUnits);
    expect(partial, cube, std::accumulate(part.begin(), part.end(), 0.0), {.relative = 1e-5});
  }
}

void check_softmax(const Arguments& arguments, const Arguments& outputs) {
  const auto [x] = unpack<Floats>(arguments, 1);
  const auto [out] = unpack<Floats>(outputs);
  std::vector<double> powers(kSoftmaxRow);
  for (size_t first = 0; first < x.size(); first += kSoftmaxRow) {
    for (size_t j = 0; j < kSoftmaxRow; ++j) powers[j] = std::exp(double{x[first + j]});
    const double sum = std::accumulate(powers.begin(), powers.end(), 0.0);
    for (size_t j = 0; j < kSoftmaxRow; ++j) expect(out, first + j, powers[j] / sum, {.relative = 1e-4});
  }
}

void check_transpose(const Arguments& arguments, const Arguments& outputs) {
  const auto [in, n] = unpack<Floats, uint32_t>(arguments, 1);
  const auto [out] = unpack<Floats>(outputs);
  for (size_t row = 0; row < n; ++row) {
    for (size_t column = 0; column < n; ++column) expect(out, row * n + column, in[column * n + row], kExact);
  }
}

void check_matmul(const Arguments& arguments, const Arguments& outputs) {
  const auto [a, b, n] = unpack<Floats, Floats, uint32_t>(arguments, 1);
  const auto [c] = unpack<Floats>(outputs);
  for (size_t row = 0; row < n; ++row) {
    std::vector<double> sums(n);
    for (size_t k = 0; k < n; ++k) {
      for (size_t column = 0; column < n; ++column) sums[column] += double{a[row * n + k]} * b[k * n + column];
    }
    for (size_t column = 0; column < n; ++column) expect(c, row * n + column, sums[column], {.absolute = 1e-3});
  }
}

void check_stencil(const Arguments& arguments, const Arguments& outputs) {
  const auto [in, n] = unpack<Floats, uint32_t>(arguments, 1);
  const auto [out] = unpack<Floats>(outputs);
  for (size_t y = 0; y < n; ++y) {
    for (size_t x = 0; x < n; ++x) {
      const size_t i = y * n + x;
      const double centre = in[i];
      const bool border = x == 0 || y == 0 || x == n - 1 || y == n - 1;
      expect(out, i, border ? centre : (centre + in[i - 1] + in[i + 1] + in[i - n] + in[i + n]) / 5,
             {.absolute = 1e-6});
    }
  }
}

void check_mandelbrot(const Arguments& arguments, const Arguments& outputs) {
  const auto [n, limit] = unpack<uint32_t, uint32_t>(arguments, 1);
  const auto [out] = unpack<Words>(outputs);
  size_t different = 0;
  for (uint32_t pixel = 0; pixel < n * n; ++pixel) different += out[pixel] == escape_count(pixel, n, limit) ? 0 : 1;
  expect_few(different, out.size());
}

double mandelbrot_trips(uint32_t n, uint32_t limit) {
  double trips = 0;
  for (uint32_t pixel = 0; pixel < n * n; ++pixel) trips += escape_count(pixel, n, limit);
  return trips;
}

void check_histogram(const Arguments& arguments, const Arguments& outputs) {
  const auto [data] = unpack<Bytes>(arguments, 1);
  const auto [bins] = unpack<Words>(outputs);
  Words counts(256);
  for (const std::uint8_t byte : data) ++counts[byte];
  for (size_t bin = 0; bin < counts.size(); ++bin) expect(bins, bin, counts[bin], kExact);
}

void check_scan(const Arguments& arguments, const Arguments& outputs) {
  const auto [in] = unpack<Words>(arguments, 1);
  const auto [out] = unpack<Words>(outputs);
  uint32_t sum = 0;
  for (size_t i = 0; i < in.size(); ++i) {
    sum = (i % kUnits == 0 ? 0 : sum) + in[i];
    expect(out, i, sum, kExact);
  }
}

void check_nbody(const Arguments& arguments, const Arguments& outputs) {
  const auto [body, soften] = unpack<Floats, float>(arguments, 1);
  const auto [out] = unpack<Floats>(outputs);
  for (size_t p = 0; p < body.size(); p += 4) {
    std::array<double, 4> acceleration{};
    for (size_t q = 0; q < body.size(); q += 4) {
      std::array<double, 3> d{};
      for (size_t axis = 0; axis < 3; ++axis) d[axis] = double{body[q + axis]} - body[p + axis];
      const double squared = soften + d[0] * d[0] + d[1] * d[1] + d[2] * d[2];
      const double pull = body[q + 3] / (squared * std::sqrt(squared));
      for (size_t axis = 0; axis < 3; ++axis) acceleration[axis] += pull * d[axis];
    }
    for (size_t axis = 0; axis < 4; ++axis)
      expect(out, p + axis, acceleration[axis], {.absolute = 0.05, .relative = 1e-4});
  }
}

void check_spmv(const Arguments& arguments, const Arguments& outputs) {
  const auto [start, column, value, x, n] = unpack<Words, Words, Floats, Floats, uint32_t>(arguments, 1);
  const auto [y] = unpack<Floats>(outputs);
  for (size_t row = 0; row < n; ++row) {
    double sum = 0;
    for (size_t j = start[row]; j < start[row + 1]; ++j) sum += double{value[j]} * x[column[j]];
    expect(y, row, sum, {.absolute = 1e-5});
  }
}

}  // namespace kiln::benchmarks
