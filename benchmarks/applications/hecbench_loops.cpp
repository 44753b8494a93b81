// The jobs of `hecbench_kernels.cpp`, as loops for a CPU.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <vector>

#include "benchmarks/applications/loops.hpp"

namespace kiln::benchmarks::KILN_LOOPS {
namespace {

void bvh(unsigned* hits, const float* points, const float* boxes, const unsigned* children, int n) {
#pragma omp parallel for
  for (int i = 0; i < n; ++i) {
    const float x = points[2 * i];
    const float y = points[(2 * i) + 1];
    std::array<unsigned, 32> stack;  // NOLINT(*-member-init)
    stack[0] = 0;
    unsigned count = 0;
    for (int top = 1; top > 0;) {
      const std::size_t node = stack[--top];
      const float* box = boxes + (4 * node);
      if (x < box[0] || y < box[1] || x > box[2] || y > box[3]) continue;
      if (children[2 * node] == 0) {
        ++count;
      } else {
        stack[top++] = children[2 * node];
        stack[top++] = children[(2 * node) + 1];
      }
    }
    hits[i] = count;
  }
}

void sepia(Byte* __restrict out, const Byte* __restrict in, int width, int height) {
#pragma omp parallel for simd
  for (int at = 0; at < 3 * width * height; at += 3) {
    const float r = in[at];
    const float g = in[at + 1];
    const float b = in[at + 2];
    out[at] = static_cast<Byte>(std::fmin((0.393F * r) + (0.769F * g) + (0.189F * b), 255.F));
    out[at + 1] = static_cast<Byte>(std::fmin((0.349F * r) + (0.686F * g) + (0.168F * b), 255.F));
    out[at + 2] = static_cast<Byte>(std::fmin((0.272F * r) + (0.534F * g) + (0.131F * b), 255.F));
  }
}

// Each row is copied with its mirrored borders, so that the loop along it needs no tests.
void bilateral(float* __restrict out, const float* in, int width, int height, int radius) {
  const auto mirrored = [](int at, int size) { return std::min(std::abs(at), (2 * size) - 2 - std::abs(at)); };
#pragma omp parallel
  {
    std::vector<float> row(width + (2 * radius));
    std::vector<float> sums(width);
    std::vector<float> totals(width);
#pragma omp for
    for (int y = 0; y < height; ++y) {
      const float* centre = in + (y * width);
      std::ranges::fill(sums, 0.F);
      std::ranges::fill(totals, 0.F);
      for (int dy = -radius; dy <= radius; ++dy) {
        const float* source = in + (mirrored(y + dy, height) * width);
        std::copy_n(source, width, &row[radius]);
        for (int x = 1; x <= radius; ++x) {
          row[radius - x] = source[x];
          row[radius + width - 1 + x] = source[width - 1 - x];
        }
        for (int dx = -radius; dx <= radius; ++dx) {
          const float far = 0.125F * static_cast<float>((dx * dx) + (dy * dy));
          const float* other = &row[radius + dx];
#pragma omp simd
          for (int x = 0; x < width; ++x) {
            const float weight = std::exp((-8 * (other[x] - centre[x]) * (other[x] - centre[x])) - far);
            sums[x] += weight * other[x];
            totals[x] += weight;
          }
        }
      }
      for (int x = 0; x < width; ++x) out[(y * width) + x] = sums[x] / totals[x];
    }
  }
}

// The bodies are first split into an array for each coordinate.
void nbody_flat(float* accel, const float* bodies, float soften, int n) {
  std::vector<float> split(4UL * n);
  for (int i = 0; i < 4 * n; ++i) split[(i % 4 * n) + (i / 4)] = bodies[i];
  const float* x = split.data();
  const float* y = x + n;
  const float* z = y + n;
  const float* mass = z + n;
#pragma omp parallel for
  for (int i = 0; i < n; ++i) {
    float ax = 0;
    float ay = 0;
    float az = 0;
#pragma omp simd reduction(+ : ax, ay, az)
    for (int j = 0; j < n; ++j) {
      const float dx = x[j] - x[i];
      const float dy = y[j] - y[i];
      const float dz = z[j] - z[i];
      const float inverse = 1 / std::sqrt((dx * dx) + (dy * dy) + (dz * dz) + soften);
      const float pull = mass[j] * inverse * inverse * inverse;
      ax += dx * pull;
      ay += dy * pull;
      az += dz * pull;
    }
    accel[3 * i] = ax;
    accel[(3 * i) + 1] = ay;
    accel[(3 * i) + 2] = az;
  }
}

void divergence(double* total, const double* p, const double* q, int n) {
  double sum = 0;
#pragma omp parallel for simd reduction(+ : sum)
  for (int i = 0; i < n; ++i) sum += p[i] * std::log(p[i] / q[i]);
  *total += sum;
}

void lennard_jones(float* force, const float* position, const unsigned* neighbours, float cutoff2, int count, int n) {
#pragma omp parallel for
  for (int i = 0; i < n; ++i) {
    float fx = 0;
    float fy = 0;
    float fz = 0;
#pragma omp simd reduction(+ : fx, fy, fz)
    for (int j = 0; j < count; ++j) {
      const int other = 4 * static_cast<int>(neighbours[(j * n) + i]);
      const float dx = position[4 * i] - position[other];
      const float dy = position[(4 * i) + 1] - position[other + 1];
      const float dz = position[(4 * i) + 2] - position[other + 2];
      const float r2 = (dx * dx) + (dy * dy) + (dz * dz) + 1;
      const float inverse2 = 1 / r2;
      const float inverse6 = inverse2 * inverse2 * inverse2;
      const float strength = r2 < cutoff2 ? inverse2 * inverse6 * ((1.5F * inverse6) - 2) : 0;
      fx += dx * strength;
      fy += dy * strength;
      fz += dz * strength;
    }
    force[3 * i] = fx;
    force[(3 * i) + 1] = fy;
    force[(3 * i) + 2] = fz;
  }
}

}  // namespace

HostLoops hecbench_loops() {
  return {host_loop("bvh", bvh),
          host_loop("sepia", sepia),
          host_loop("bilateral", bilateral),
          host_loop("nbody_flat", nbody_flat),
          host_loop("divergence", divergence),
          host_loop("lennard_jones", lennard_jones)};
}

}  // namespace kiln::benchmarks::KILN_LOOPS
