// The kernels of the further workloads, written as those of `kernels.cpp` are.

#include <limits>
#include <numbers>

#include "benchmarks/kernels.hpp"

namespace kiln::benchmarks::kernels {
namespace {

Val<f32> cube_sum(Val<f32> own) {
  Shared<f32> tree(256);
  Val<u32> l = unit_pos_x();
  tree[l] = own;
  sync_cube();
  Var<u32> s = 128;
  while_([&] { return s > 0; },
         [&] {
           if_(l < s, [&] { tree[l] += tree[l + s]; });
           sync_cube();
           s >>= 1;
         });
  return tree[0];
}

// To the nearest of a lattice of spheres, or to the floor.
Val<f32> scene(Val<f32> x, Val<f32> y, Val<f32> z) {
  Val<f32> u = x - 2.F * floor(0.5F * x) - 1.F;
  Val<f32> w = z - 2.F * floor(0.5F * z) - 1.F;
  return min(sqrt(u * u + y * y + w * w) - 0.5F, y + 0.75F);
}

}  // namespace

// A cube takes a row of any width.
void layer_norm(Array<f32> y, Array<const f32> x, Array<const f32> gain, Array<const f32> bias, Val<u32> width) {
  Val<u32> l = unit_pos_x();
  Val<u32> first = cube_pos_x() * width;
  Var<f32> sum = 0.F;
  for (Val<u32> j : range(l, width, 256)) sum += x[first + j];
  Val<f32> mean = cube_sum(sum) / cast<f32>(width);
  Var<f32> squares = 0.F;
  for (Val<u32> j : range(l, width, 256)) {
    Val<f32> d = x[first + j] - mean;
    squares += d * d;
  }
  Val<f32> scale = rsqrt(cube_sum(squares) / cast<f32>(width) + 1e-5F);
  for (Val<u32> j : range(l, width, 256)) y[first + j] = (x[first + j] - mean) * scale * gain[j] + bias[j];
}

// A unit takes one query of 32 features. Keys and values pass through shared memory, 64 at a time.
void attention(Array<f32> out, Array<const f32> q, Array<const f32> k, Array<const f32> v, Val<f32> scale, Val<u32> n) {
  Shared<f32> keys(64 * 32);
  Shared<f32> values(64 * 32);
  Val<u32> l = unit_pos_x();
  Val<u32> head = cube_pos_y() * n * 32;
  Val<u32> row = head + absolute_pos_x() * 32;
  Local<f32> query(32);
  Local<f32> sum(32);
  for (u32 d = 0; d < 32; ++d) query[d] = q[row + d] * scale;
  Var<f32> top = std::numeric_limits<f32>::lowest();
  Var<f32> total = 0.F;
  for (Val<u32> j0 : range(0, n, 64)) {
    for (Val<u32> e : range(l, 64 * 32, 64)) {
      keys[e] = k[head + j0 * 32 + e];
      values[e] = v[head + j0 * 32 + e];
    }
    sync_cube();
    for (Val<u32> j : range(64)) {
      Var<f32> score = 0.F;
      for (u32 d = 0; d < 32; ++d) score += query[d] * keys[j * 32 + d];
      Val<f32> next = max(top, score);
      Val<f32> fade = exp(top - next);
      Val<f32> weight = exp(score - next);
      total = total * fade + weight;
      for (u32 d = 0; d < 32; ++d) sum[d] = sum[d] * fade + weight * values[j * 32 + d];
      top = next;
    }
    sync_cube();
  }
  for (u32 d = 0; d < 32; ++d) out[row + d] = sum[d] / total;
}

// The image's edge is repeated.
void convolution(Array<f32> out, Array<const f32> in, Array<const f32> weights, Val<u32> n, Val<u32> taps) {
  Val<i32> x = cast<i32>(absolute_pos_x()) - cast<i32>(taps / 2);
  Val<i32> y = cast<i32>(absolute_pos_y()) - cast<i32>(taps / 2);
  Val<i32> last = cast<i32>(n) - 1;
  Var<f32> sum = 0.F;
  for (Val<u32> dy : range(taps)) {
    for (Val<u32> dx : range(taps)) {
      Val<u32> row = cast<u32>(clamp(y + cast<i32>(dy), 0, last));
      Val<u32> column = cast<u32>(clamp(x + cast<i32>(dx), 0, last));
      sum += weights[dy * taps + dx] * in[row * n + column];
    }
  }
  out[absolute_pos_y() * n + absolute_pos_x()] = sum;
}

// Compares keys `distance` apart, within runs of `run` that rise and fall by turns.
void bitonic(Array<u32> out, Array<const u32> in, Val<u32> distance, Val<u32> run) {
  Val<u32> i = absolute_pos_x();
  Val<u32> own = in[i];
  Val<u32> other = in[i ^ distance];
  out[i] = select(((i & distance) == 0) == ((i & run) == 0), min(own, other), max(own, other));
}

// Stockham's radix 2, on interleaved complex numbers: joins transforms of `span` points in pairs.
void fft(Array<f32> out, Array<const f32> in, Val<u32> span, Val<u32> half) {
  Val<u32> i = absolute_pos_x();
  Val<u32> k = i & (span - 1);
  Val<f32> angle = -std::numbers::pi_v<f32> * cast<f32>(k) / cast<f32>(span);
  Val<f32> c = cos(angle);
  Val<f32> s = sin(angle);
  Val<f32> ar = in[2 * i];
  Val<f32> ai = in[2 * i + 1];
  Val<f32> br = in[2 * (i + half)];
  Val<f32> bi = in[2 * (i + half) + 1];
  Val<f32> tr = br * c - bi * s;
  Val<f32> ti = br * s + bi * c;
  Val<u32> j = 2 * i - k;
  out[2 * j] = ar + tr;
  out[2 * j + 1] = ai + ti;
  out[2 * (j + span)] = ar - tr;
  out[2 * (j + span) + 1] = ai - ti;
}

// Gives the light where a ray meets the scene, or 0.
void ray_march(Array<f32> out, Val<u32> n, Val<u32> limit) {
  Val<u32> x = absolute_pos_x();
  Val<u32> y = absolute_pos_y();
  Val<f32> u = cast<f32>(cast<i32>(x)) / cast<f32>(n) - 0.5F;
  Val<f32> v = 0.25F - cast<f32>(cast<i32>(y)) / cast<f32>(n);
  Val<f32> dz = rsqrt(u * u + v * v + 1.F);
  Val<f32> dx = u * dz;
  Val<f32> dy = v * dz;
  Var<f32> t = 0.F;
  Var<f32> light = 0.F;
  for ([[maybe_unused]] Val<u32> step : range(limit)) {
    Val<f32> px = 0.3F + t * dx;
    Val<f32> py = 1.5F + t * dy;
    Val<f32> pz = t * dz;
    Val<f32> distance = scene(px, py, pz);
    if_(distance < 1e-3F, [&] {
      light = max((scene(px + 0.03F, py + 0.04F, pz) - distance) * 20.F, 0.1F) * exp(-0.05F * t);
      break_if(true);
    });
    t += distance;
    break_if(t > 40.F);
  }
  out[y * n + x] = light;
}

}  // namespace kiln::benchmarks::kernels
