// The jobs of `parboil_kernels.cpp`, as loops for a CPU.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <numbers>
#include <vector>

#include "benchmarks/applications/lattice.hpp"
#include "benchmarks/applications/loops.hpp"

namespace kiln::benchmarks::KILN_LOOPS {
namespace {

void stencil_3d(float* __restrict out, const float* in, float c0, float c1, int nx, int ny, int nz) {
#pragma omp parallel for
  for (int z = 1; z < nz - 1; ++z) {
    for (int y = 1; y < ny - 1; ++y) {
      const int row = nx * (y + (ny * z));
#pragma omp simd
      for (int i = row + 1; i < row + nx - 1; ++i) {
        const float around = in[i + (nx * ny)] + in[i - (nx * ny)] + in[i + nx] + in[i - nx] + in[i + 1] + in[i - 1];
        out[i] = (c1 * around) - (c0 * in[i]);
      }
    }
  }
}

// The sines and the cosines have a loop each, since compilers would join them into a `sincos` that is not vectorised.
void mri_q(float* real, float* imaginary, const float* x, const float* y, const float* z, const float* k, int n,
           int samples) {
  constexpr int kBlock = 256;
#pragma omp parallel for
  for (int begin = 0; begin < n; begin += kBlock) {
    const int size = std::min(kBlock, n - begin);
    std::array<float, kBlock> phases{};
    std::array<float, kBlock> re{};
    std::array<float, kBlock> im{};
    for (const float* sample = k; sample < k + (4 * samples); sample += 4) {
      for (int i = 0; i < size; ++i) {
        const float turns = (sample[0] * x[begin + i]) + (sample[1] * y[begin + i]) + (sample[2] * z[begin + i]);
        phases[i] = 2 * std::numbers::pi_v<float> * turns;
      }
      for (int i = 0; i < size; ++i) re[i] += sample[3] * std::cos(phases[i]);
      for (int i = 0; i < size; ++i) im[i] += sample[3] * std::sin(phases[i]);
    }
    std::copy_n(re.begin(), size, real + begin);
    std::copy_n(im.begin(), size, imaginary + begin);
  }
}

void cutcp(float* lattice, const float* atoms, float cutoff2, int side, int count) {
#pragma omp parallel for
  for (int i = 0; i < side * side * side; ++i) {
    const std::array<int, 3> place{i % side, i / side % side, i / (side * side)};
    float energy = 0;
#pragma omp simd reduction(+ : energy)
    for (int a = 0; a < count; ++a) {
      const float dx = atoms[4 * a] - static_cast<float>(place[0]);
      const float dy = atoms[(4 * a) + 1] - static_cast<float>(place[1]);
      const float dz = atoms[(4 * a) + 2] - static_cast<float>(place[2]);
      const float r2 = (dx * dx) + (dy * dy) + (dz * dz) + 0.1F;
      const float s = r2 < cutoff2 ? 1 - (r2 / cutoff2) : 0;
      energy += atoms[(4 * a) + 3] / std::sqrt(r2) * s * s;
    }
    lattice[i] = energy;
  }
}

void histo(Span<unsigned> bins, const unsigned* image, int n) {
#pragma omp parallel
  {
    std::vector<unsigned> own(bins.size);
#pragma omp for nowait
    for (int i = 0; i < n; ++i) ++own[image[i]];
#pragma omp critical
    for (int bin = 0; bin < bins.size; ++bin) bins.data[bin] += own[bin];
  }
}

void lbm(float* __restrict out, const float* __restrict in, const Byte* __restrict solid, float omega, int nx, int ny) {
#pragma omp parallel for
  for (int y = 0; y < ny; ++y) {
    const std::array rows{(y + 1) % ny * nx, y * nx, (y + ny - 1) % ny * nx};
    const auto cell = [&](int x, int west, int east) __attribute__((always_inline)) {
      const auto f = [&](int d) {
        return in[(d * nx * ny) + rows[kLatticeY[d] + 1] + (kLatticeX[d] == 0 ? x : kLatticeX[d] > 0 ? west : east)];
      };
      const float density = f(0) + f(1) + f(2) + f(3) + f(4) + f(5) + f(6) + f(7) + f(8);
      const float ux = (f(1) - f(3) + f(5) - f(6) - f(7) + f(8)) / density;
      const float uy = (f(2) - f(4) + f(5) + f(6) - f(7) - f(8)) / density;
#pragma GCC unroll 9
      for (int d = 0; d < 9; ++d) {
        const float u = 3 * ((ux * static_cast<float>(kLatticeX[d])) + (uy * static_cast<float>(kLatticeY[d])));
        const float balance =
            kLatticeWeights[d] * density * (1 + u + (0.5F * u * u) - (1.5F * ((ux * ux) + (uy * uy))));
        const float bounced = f(kLatticeOpposite[d]);
        const float relaxed = f(d) + (omega * (balance - f(d)));
        out[(d * nx * ny) + (y * nx) + x] = solid[(y * nx) + x] != 0 ? bounced : relaxed;
      }
    };
    cell(0, nx - 1, 1);
#pragma omp simd
    for (int x = 1; x < nx - 1; ++x) cell(x, x - 1, x + 1);
    cell(nx - 1, nx - 2, 0);
  }
}

void sad(Span<unsigned> out, const Byte* frame, const Byte* reference, int width) {
  const int across = (width - 16) / 8;
#pragma omp parallel for
  for (int block = 0; block < out.size / 256; ++block) {
    const int corner = (block / across * 8 * width) + (block % across * 8);
    for (int place = 0; place < 256; ++place) {
      const Byte* other = reference + corner + (place / 16 * width) + (place % 16);
      unsigned sum = 0;
      for (int y = 0; y < 8; ++y) {
        for (int x = 0; x < 8; ++x) sum += std::abs(frame[corner + (y * width) + x] - other[(y * width) + x]);
      }
      out.data[(block * 256) + place] = sum;
    }
  }
}

}  // namespace

HostLoops parboil_loops() {
  return {host_loop("stencil_3d", stencil_3d), host_loop("mri_q", mri_q), host_loop("cutcp", cutcp),
          host_loop("histo", histo),           host_loop("lbm", lbm),     host_loop("sad", sad)};
}

}  // namespace kiln::benchmarks::KILN_LOOPS
