// A loop that `kernels.cl` marks `#pragma unroll` is a plain C++ loop here, which tracing unrolls. Others are `range`s.

#include "benchmarks/kernels.hpp"

#include <limits>
#include <numbers>

namespace kiln::benchmarks::kernels {
namespace {

constexpr f32 kSqrtHalf = std::numbers::sqrt2_v<f32> / 2;

// Leaves the combination of all 256 elements in the first.
template <class Combine>
void reduce_tree(Shared<f32>& tree, Combine combine) {
  Val<u32> l = unit_pos_x();
  sync_cube();
  for (u32 s = 128; s > 0; s >>= 1) {
    if_(l < s, [&] { tree[l] = combine(tree[l], tree[l + s]); });
    sync_cube();
  }
}

Val<f32> add(Val<f32> a, Val<f32> b) { return a + b; }
Val<f32> larger(Val<f32> a, Val<f32> b) { return max(a, b); }

}  // namespace

void saxpy(Array<f32> y, Array<const f32> x, Val<f32> a, Val<u32> n) {
  Val<u32> i = absolute_pos_x();
  if_(i < n, [&] { y[i] = a * x[i] + y[i]; });
}

void gelu(Array<f32> y, Array<const f32> x, Val<u32> n) {
  Val<u32> i = absolute_pos_x();
  if_(i < n, [&] { y[i] = 0.5F * x[i] * (1.F + erf(x[i] * kSqrtHalf)); });
}

void black_scholes(Array<f32> call, Array<f32> put, Array<const f32> spot, Array<const f32> strike,
                   Array<const f32> years, Val<f32> rate, Val<f32> vol, Val<u32> n) {
  Val<u32> i = absolute_pos_x();
  return_if(i >= n);
  Val<f32> s = spot[i];
  Val<f32> k = strike[i];
  Val<f32> t = years[i];
  Val<f32> spread = vol * sqrt(t);
  Val<f32> d1 = (log(s / k) + (rate + 0.5F * vol * vol) * t) / spread;
  Val<f32> n1 = 0.5F + 0.5F * erf(d1 * kSqrtHalf);
  Val<f32> n2 = 0.5F + 0.5F * erf((d1 - spread) * kSqrtHalf);
  Val<f32> discounted = k * exp(-rate * t);
  call[i] = s * n1 - discounted * n2;
  put[i] = discounted * (1.F - n2) - s * (1.F - n1);
}

void reduce(Array<f32> partial, Array<const f32> x) {
  Shared<f32> tree(256);
  Val<u32> l = unit_pos_x();
  tree[l] = x[absolute_pos_x()];
  reduce_tree(tree, add);
  if_(l == 0, [&] { partial[cube_pos_x()] = tree[0]; });
}

// Rows of 1024: each unit keeps its four elements in registers.
void softmax(Array<f32> y, Array<const f32> x) {
  Shared<f32> maxima(256);
  Shared<f32> sums(256);
  Val<u32> l = unit_pos_x();
  Val<u32> first = cube_pos_x() * 1024 + l;
  Local<f32> v(4);
  Var<f32> top = std::numeric_limits<f32>::lowest();
  Var<f32> sum = 0.F;
  for (u32 j = 0; j < 4; ++j) {
    v[j] = x[first + j * 256];
    top = max(top, v[j]);
  }
  maxima[l] = top;
  reduce_tree(maxima, larger);
  top = maxima[0];
  for (u32 j = 0; j < 4; ++j) {
    v[j] = exp(v[j] - top);
    sum += v[j];
  }
  sums[l] = sum;
  reduce_tree(sums, add);
  Val<f32> scale = 1.F / sums[0];
  for (u32 j = 0; j < 4; ++j) y[first + j * 256] = v[j] * scale;
}

void transpose(Array<f32> out, Array<const f32> in, Val<u32> n) {
  Shared<f32> tile(16 * 17);
  Val<u32> lx = unit_pos_x();
  Val<u32> ly = unit_pos_y();
  Val<u32> x0 = cube_pos_x() * 16;
  Val<u32> y0 = cube_pos_y() * 16;
  tile[ly * 17 + lx] = in[(y0 + ly) * n + x0 + lx];
  sync_cube();
  out[(x0 + ly) * n + y0 + lx] = tile[lx * 17 + ly];
}

void matmul_tiled(Array<f32> c, Array<const f32> a, Array<const f32> b, Val<u32> n) {
  Shared<f32> ta(16 * 16);
  Shared<f32> tb(16 * 16);
  Val<u32> lx = unit_pos_x();
  Val<u32> ly = unit_pos_y();
  Val<u32> col = absolute_pos_x();
  Val<u32> row = absolute_pos_y();
  Var<f32> sum = 0.F;
  for (Val<u32> k0 : range(0, n, 16)) {
    ta[ly * 16 + lx] = a[row * n + k0 + lx];
    tb[ly * 16 + lx] = b[(k0 + ly) * n + col];
    sync_cube();
    for (u32 k = 0; k < 16; ++k) sum += ta[ly * 16 + k] * tb[k * 16 + lx];
    sync_cube();
  }
  c[row * n + col] = sum;
}

// A cube computes 64x64 outputs; a unit's 4x4 are 16 apart, so accesses coalesce.
void matmul_register(Array<f32> c, Array<const f32> a, Array<const f32> b, Val<u32> n) {
  Shared<f32> ta(64 * 16);
  Shared<f32> tb(16 * 64);
  Val<u32> lx = unit_pos_x();
  Val<u32> ly = unit_pos_y();
  Val<u32> col = cube_pos_x() * 64 + lx;
  Val<u32> row = cube_pos_y() * 64 + ly;
  Local<f32> sum(4 * 4);
  for (Val<u32> k0 : range(0, n, 16)) {
    for (u32 i = 0; i < 4; ++i) {
      ta[(ly + 16 * i) * 16 + lx] = a[(row + 16 * i) * n + k0 + lx];
      tb[ly * 64 + lx + 16 * i] = b[(k0 + ly) * n + col + 16 * i];
    }
    sync_cube();
    for (u32 k = 0; k < 16; ++k) {
      for (u32 i = 0; i < 4; ++i) {
        for (u32 j = 0; j < 4; ++j) sum[i * 4 + j] += ta[(ly + 16 * i) * 16 + k] * tb[k * 64 + lx + 16 * j];
      }
    }
    sync_cube();
  }
  for (u32 i = 0; i < 4; ++i) {
    for (u32 j = 0; j < 4; ++j) c[(row + 16 * i) * n + col + 16 * j] = sum[i * 4 + j];
  }
}

void stencil(Array<f32> out, Array<const f32> in, Val<u32> n) {
  Val<u32> x = absolute_pos_x();
  Val<u32> y = absolute_pos_y();
  Val<u32> i = y * n + x;
  Var<f32> v = in[i];
  if_(x > 0 && y > 0 && x < n - 1 && y < n - 1,
      [&] { v = 0.2F * (v + in[i - 1] + in[i + 1] + in[i - n] + in[i + n]); });
  out[i] = v;
}

void mandelbrot(Array<u32> out, Val<u32> n, Val<u32> limit) {
  Val<u32> x = absolute_pos_x();
  Val<u32> y = absolute_pos_y();
  Val<f32> step = 3.F / cast<f32>(n);
  Val<f32> cr = -2.F + step * cast<f32>(cast<i32>(x));
  Val<f32> ci = -1.5F + step * cast<f32>(cast<i32>(y));
  Var<f32> zr = 0.F;
  Var<f32> zi = 0.F;
  Var<u32> count = 0;
  while_([&] { return count < limit && zr * zr + zi * zi <= 4.F; },
         [&] {
           Val<f32> next = zr * zr - zi * zi + cr;
           zi = 2.F * zr * zi + ci;
           zr = next;
           count += 1;
         });
  out[y * n + x] = count;
}

// A cube counts 16384 consecutive bytes, 64 per unit.
void histogram(Array<u32> bins, Array<const u8> data) {
  Shared<u32> counts(256);
  Val<u32> l = unit_pos_x();
  Val<u32> first = cube_pos_x() * 16384 + l;
  counts[l] = 0;
  sync_cube();
  for (Val<u32> j : range(64)) atomic_add(counts, data[first + j * 256], 1);
  sync_cube();
  atomic_add(bins, l, counts[l]);
}

// Double-buffered, so one barrier per step.
void scan(Array<u32> out, Array<const u32> in) {
  Shared<u32> steps(2 * 256);
  Val<u32> l = unit_pos_x();
  Val<u32> i = absolute_pos_x();
  Var<u32> v = in[i];
  for (u32 s = 0; s < 8; ++s) {
    const u32 distance = 1U << s;
    const u32 half = (s & 1) * 256;
    steps[half + l] = v;
    sync_cube();
    if_(l >= distance, [&] { v += steps[half + l - distance]; });
  }
  out[i] = v;
}

// A body is (x, y, z, mass).
void nbody(Array<Line<f32>> accel, Array<const Line<f32>> body, Val<f32> soften, Val<u32> n) {
  Shared<Line<f32>> tile(256, 4);
  Val<u32> l = unit_pos_x();
  Val<u32> i = absolute_pos_x();
  Val<Line<f32>> p = body[i];
  Var<f32> ax = 0.F;
  Var<f32> ay = 0.F;
  Var<f32> az = 0.F;
  for (Val<u32> j0 : range(0, n, 256)) {
    tile[l] = body[j0 + l];
    sync_cube();
    for (Val<u32> j : range(0, 256, 4)) {
      for (u32 copy = 0; copy < 4; ++copy) {  // `#pragma unroll 4`
        Val<Line<f32>> q = tile[j + copy];
        Val<f32> dx = q[0] - p[0];
        Val<f32> dy = q[1] - p[1];
        Val<f32> dz = q[2] - p[2];
        Val<f32> inverse = rsqrt(soften + dx * dx + dy * dy + dz * dz);
        Val<f32> pull = q[3] * inverse * inverse * inverse;
        ax += pull * dx;
        ay += pull * dy;
        az += pull * dz;
      }
    }
    sync_cube();
  }
  accel[i] = line_of(ax, ay, az, 0.F);
}

void spmv(Array<f32> y, Array<const u32> start, Array<const u32> column, Array<const f32> value, Array<const f32> x,
          Val<u32> n) {
  Val<u32> row = absolute_pos_x();
  return_if(row >= n);
  Var<f32> sum = 0.F;
  for (Val<u32> j : range(start[row], start[row + 1])) sum += value[j] * x[column[j]];
  y[row] = sum;
}

void empty() {}

}  // namespace kiln::benchmarks::kernels
