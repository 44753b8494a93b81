// Kernels in the manner of PolyBench/GPU, which keeps its sums in the buffers. `polybench.cl` has the same ones.

#include "benchmarks/applications/kernels.hpp"

namespace kiln::benchmarks {
namespace {

// y = alpha A x + beta B x, with a unit for each row.
void gesummv(Array<f32> y, Array<f32> tmp, Array<const f32> a, Array<const f32> b, Array<const f32> x, Val<f32> alpha,
             Val<f32> beta, Val<u32> n) {
  Val<u32> i = absolute_pos();
  if_(i < n, [&] {
    tmp[i] = 0.F;
    y[i] = 0.F;
    for (Val<u32> j : range(n)) {
      tmp[i] += a[i * n + j] * x[j];
      y[i] += b[i * n + j] * x[j];
    }
    y[i] = alpha * tmp[i] + beta * y[i];
  });
}

// C = alpha A B + beta C, with no tiles.
void gemm(Array<f32> c, Array<const f32> a, Array<const f32> b, Val<f32> alpha, Val<f32> beta, Val<i32> n) {
  Val<i32> j = cast<i32>(absolute_pos_x());
  Val<i32> i = cast<i32>(absolute_pos_y());
  if_(i < n && j < n, [&] {
    c[i * n + j] *= beta;
    for (Val<i32> k : range(n)) c[i * n + j] += alpha * a[i * n + k] * b[k * n + j];
  });
}

// C = alpha A A' + beta C.
void syrk(Array<f32> c, Array<const f32> a, Val<f32> alpha, Val<f32> beta, Val<i32> n, Val<i32> m) {
  Val<i32> j = cast<i32>(absolute_pos_x());
  Val<i32> i = cast<i32>(absolute_pos_y());
  if_(i < n && j < n, [&] {
    c[i * n + j] *= beta;
    for (Val<i32> k : range(m)) c[i * n + j] += alpha * a[i * m + k] * a[j * m + k];
  });
}

// The magnetic field's step of a finite-difference time-domain solver.
void fdtd_2d(Array<f32> hz, Array<const f32> ex, Array<const f32> ey, Val<i32> nx, Val<i32> ny) {
  Val<i32> j = cast<i32>(absolute_pos_x());
  Val<i32> i = cast<i32>(absolute_pos_y());
  if_(i < nx - 1 && j < ny - 1,
      [&] { hz[i * ny + j] -= 0.7F * (ex[i * ny + j + 1] - ex[i * ny + j] + ey[(i + 1) * ny + j] - ey[i * ny + j]); });
}

// s = A' r, with a unit for each column.
void bicg(Array<f32> s, Array<const f32> a, Array<const f32> r, Val<u32> rows, Val<u32> cols) {
  Val<u32> j = absolute_pos();
  if_(j < cols, [&] {
    s[j] = 0.F;
    for (Val<u32> i : range(rows)) s[j] += r[i] * a[i * cols + j];
  });
}

// The mean and the deviation of each column.
void correlation(Array<f32> mean, Array<f32> deviation, Array<const f32> data, Val<i32> rows, Val<i32> cols) {
  Val<i32> j = cast<i32>(absolute_pos());
  if_(j < cols, [&] {
    mean[j] = 0.F;
    for (Val<i32> i : range(rows)) mean[j] += data[i * cols + j];
    mean[j] /= cast<f32>(rows);
    deviation[j] = 0.F;
    for (Val<i32> i : range(rows)) deviation[j] += (data[i * cols + j] - mean[j]) * (data[i * cols + j] - mean[j]);
    deviation[j] = sqrt(deviation[j] / cast<f32>(rows));
    if_(deviation[j] <= 0.005F, [&] { deviation[j] = 1.F; });
  });
}

}  // namespace

Binders polybench_kernels() {
  return {binder("gesummv", gesummv), binder("gemm", gemm), binder("syrk", syrk),
          binder("fdtd_2d", fdtd_2d), binder("bicg", bicg), binder("correlation", correlation)};
}

}  // namespace kiln::benchmarks
