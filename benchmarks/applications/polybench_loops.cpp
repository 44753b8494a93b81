// The jobs of `polybench_kernels.cpp`, as loops for a CPU.

#include <algorithm>
#include <cmath>

#include "benchmarks/applications/loops.hpp"

namespace kiln::benchmarks::KILN_LOOPS {
namespace {

// A job on columns gives each thread one block of them, and reads its part of each row in turn.
template <class Block>
void for_column_blocks(int cols, const Block& block) {
#pragma omp parallel
  block(cols * thread_number() / thread_count(), cols * (thread_number() + 1) / thread_count());
}

void gesummv(float* y, float* tmp, const float* a, const float* b, const float* x, float alpha, float beta, int n) {
#pragma omp parallel for
  for (int i = 0; i < n; ++i) {
    float first = 0;
    float second = 0;
#pragma omp simd reduction(+ : first, second)
    for (int j = 0; j < n; ++j) {
      first += a[(i * n) + j] * x[j];
      second += b[(i * n) + j] * x[j];
    }
    tmp[i] = first;
    y[i] = (alpha * first) + (beta * second);
  }
}

void gemm(float* __restrict c, const float* a, const float* b, float alpha, float beta, int n) {
#pragma omp parallel for
  for (int i = 0; i < n; ++i) {
    float* row = c + (i * n);
    for (int j = 0; j < n; ++j) row[j] *= beta;
    for (int k = 0; k < n; ++k) {
      const float factor = alpha * a[(i * n) + k];
#pragma omp simd
      for (int j = 0; j < n; ++j) row[j] += factor * b[(k * n) + j];
    }
  }
}

void syrk(float* c, const float* a, float alpha, float beta, int n, int m) {
#pragma omp parallel for
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j < n; ++j) {
      float sum = 0;
#pragma omp simd reduction(+ : sum)
      for (int k = 0; k < m; ++k) sum += a[(i * m) + k] * a[(j * m) + k];
      c[(i * n) + j] = (beta * c[(i * n) + j]) + (alpha * sum);
    }
  }
}

void fdtd_2d(float* __restrict hz, const float* ex, const float* ey, int nx, int ny) {
#pragma omp parallel for
  for (int i = 0; i < nx - 1; ++i) {
#pragma omp simd
    for (int at = i * ny; at < (i * ny) + ny - 1; ++at) hz[at] -= 0.7F * (ex[at + 1] - ex[at] + ey[at + ny] - ey[at]);
  }
}

void bicg(float* __restrict s, const float* a, const float* r, int rows, int cols) {
  for_column_blocks(cols, [&](int begin, int end) {
    std::fill(s + begin, s + end, 0.F);
    for (int i = 0; i < rows; ++i) {
      const float factor = r[i];
#pragma omp simd
      for (int j = begin; j < end; ++j) s[j] += factor * a[(i * cols) + j];
    }
  });
}

void correlation(float* __restrict mean, float* __restrict deviation, const float* data, int rows, int cols) {
  for_column_blocks(cols, [&](int begin, int end) {
    for (int j = begin; j < end; ++j) mean[j] = deviation[j] = 0;
    for (int i = 0; i < rows; ++i) {
#pragma omp simd
      for (int j = begin; j < end; ++j) mean[j] += data[(i * cols) + j];
    }
    for (int j = begin; j < end; ++j) mean[j] /= static_cast<float>(rows);
    for (int i = 0; i < rows; ++i) {
#pragma omp simd
      for (int j = begin; j < end; ++j)
        deviation[j] += (data[(i * cols) + j] - mean[j]) * (data[(i * cols) + j] - mean[j]);
    }
    for (int j = begin; j < end; ++j) {
      const float root = std::sqrt(deviation[j] / static_cast<float>(rows));
      deviation[j] = root <= 0.005F ? 1 : root;
    }
  });
}

}  // namespace

HostLoops polybench_loops() {
  return {host_loop("gesummv", gesummv), host_loop("gemm", gemm), host_loop("syrk", syrk),
          host_loop("fdtd_2d", fdtd_2d), host_loop("bicg", bicg), host_loop("correlation", correlation)};
}

}  // namespace kiln::benchmarks::KILN_LOOPS
