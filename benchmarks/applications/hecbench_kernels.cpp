// Kernels in the manner of HeCBench. `hecbench.cl` has the same ones, unit for unit.

#include "benchmarks/applications/kernels.hpp"

namespace kiln::benchmarks {
namespace {

// Counts the leaves of a bounding volume hierarchy that hold each point. A box is two corners, and a leaf's first child
// is 0.
void bvh(Array<u32> hits, Array<const f32> points, Array<const f32> boxes, Array<const u32> children, Val<u32> n) {
  Val<u32> i = absolute_pos();
  return_if(i >= n);
  Val<f32> x = points[2 * i];
  Val<f32> y = points[2 * i + 1];
  Local<u32> stack(32);
  Var<u32> top = 1;
  Var<u32> count = 0;
  stack[0] = 0;
  while_([&] { return top > 0; },
         [&] {
           top -= 1;
           Val<u32> node = stack[top];
           if_(x >= boxes[4 * node] && y >= boxes[4 * node + 1] && x <= boxes[4 * node + 2] && y <= boxes[4 * node + 3],
               [&] {
                 if_(children[2 * node] == 0, [&] { count += 1; }).else_([&] {
                   stack[top] = children[2 * node];
                   stack[top + 1] = children[2 * node + 1];
                   top += 2;
                 });
               });
         });
  hits[i] = count;
}

// Tints an image whose pixels are three bytes each.
void sepia(Array<u8> out, Array<const u8> in, Val<u32> width, Val<u32> height) {
  Val<u32> x = absolute_pos_x();
  Val<u32> y = absolute_pos_y();
  if_(x < width && y < height, [&] {
    Val<u32> at = (y * width + x) * 3;
    Val<f32> r = cast<f32>(in[at]);
    Val<f32> g = cast<f32>(in[at + 1]);
    Val<f32> b = cast<f32>(in[at + 2]);
    out[at] = cast<u8>(min(0.393F * r + 0.769F * g + 0.189F * b, 255.F));
    out[at + 1] = cast<u8>(min(0.349F * r + 0.686F * g + 0.168F * b, 255.F));
    out[at + 2] = cast<u8>(min(0.272F * r + 0.534F * g + 0.131F * b, 255.F));
  });
}

// A blur that keeps edges. The image is mirrored at its borders.
void bilateral(Array<f32> out, Array<const f32> in, Val<i32> width, Val<i32> height, Val<i32> radius) {
  Val<i32> x = cast<i32>(absolute_pos_x());
  Val<i32> y = cast<i32>(absolute_pos_y());
  return_if(x >= width || y >= height);
  Val<f32> centre = in[y * width + x];
  Var<f32> sum = 0.F;
  Var<f32> total = 0.F;
  for (Val<i32> dy : range(-radius, radius + 1)) {
    for (Val<i32> dx : range(-radius, radius + 1)) {
      Var<i32> u = x + dx;
      Var<i32> v = y + dy;
      if_(u < 0, [&] { u = -u; });
      if_(v < 0, [&] { v = -v; });
      if_(u > width - 1, [&] { u = 2 * width - 2 - u; });
      if_(v > height - 1, [&] { v = 2 * height - 2 - v; });
      Val<f32> other = in[v * width + u];
      Val<f32> weight = exp(-8.F * (other - centre) * (other - centre) - 0.125F * cast<f32>(dx * dx + dy * dy));
      sum += weight * other;
      total += weight;
    }
  }
  out[y * width + x] = sum / total;
}

// The accelerations of bodies that are x, y, z and a mass. They pass through shared memory, a cube's worth at a time.
void nbody_flat(Array<f32> accel, Array<const f32> bodies, Val<f32> soften, Val<u32> n) {
  Shared<f32> tile(256 * 4);
  Val<u32> i = min(absolute_pos(), n - 1);
  Val<f32> x = bodies[4 * i];
  Val<f32> y = bodies[4 * i + 1];
  Val<f32> z = bodies[4 * i + 2];
  Var<f32> ax = 0.F;
  Var<f32> ay = 0.F;
  Var<f32> az = 0.F;
  for (Val<u32> first : range(0, n, 256)) {
    Val<u32> other = first + unit_pos();
    if_(other < n, [&] {
      for (u32 c = 0; c < 4; ++c) tile[4 * unit_pos() + c] = bodies[4 * other + c];
    });
    sync_cube();
    for (Val<u32> j : range(min(n - first, 256))) {
      Val<f32> dx = tile[4 * j] - x;
      Val<f32> dy = tile[4 * j + 1] - y;
      Val<f32> dz = tile[4 * j + 2] - z;
      Val<f32> inverse = rsqrt(dx * dx + dy * dy + dz * dz + soften);
      Val<f32> pull = tile[4 * j + 3] * inverse * inverse * inverse;
      ax += dx * pull;
      ay += dy * pull;
      az += dz * pull;
    }
    sync_cube();
  }
  if_(absolute_pos() < n, [&] {
    accel[3 * i] = ax;
    accel[3 * i + 1] = ay;
    accel[3 * i + 2] = az;
  });
}

// The Kullback-Leibler divergence of two distributions, in double precision.
void divergence(Array<f64> total, Array<const f64> p, Array<const f64> q, Val<u32> n) {
  Var<f64> sum = 0.0;
  for (Val<u32> i : range(absolute_pos(), n, cube_count() * cube_dim())) sum += p[i] * log(p[i] / q[i]);
  atomic_add(total, 0, sum);
}

// Lennard-Jones forces from a list of neighbours. A position is four floats.
void lennard_jones(Array<f32> force, Array<const Line<f32>> position, Array<const u32> neighbours, Val<f32> cutoff2,
                   Val<u32> count, Val<u32> n) {
  Val<u32> i = absolute_pos();
  return_if(i >= n);
  Val<Line<f32>> own = position[i];
  Var<f32> fx = 0.F;
  Var<f32> fy = 0.F;
  Var<f32> fz = 0.F;
  for (Val<u32> j : range(count)) {
    Val<Line<f32>> other = position[neighbours[j * n + i]];
    Val<f32> dx = own[0] - other[0];
    Val<f32> dy = own[1] - other[1];
    Val<f32> dz = own[2] - other[2];
    Val<f32> r2 = dx * dx + dy * dy + dz * dz + 1.F;
    if_(r2 < cutoff2, [&] {
      Val<f32> inverse2 = 1.F / r2;
      Val<f32> inverse6 = inverse2 * inverse2 * inverse2;
      Val<f32> strength = inverse2 * inverse6 * (1.5F * inverse6 - 2.F);
      fx += dx * strength;
      fy += dy * strength;
      fz += dz * strength;
    });
  }
  force[3 * i] = fx;
  force[3 * i + 1] = fy;
  force[3 * i + 2] = fz;
}

}  // namespace

Binders hecbench_kernels() {
  return {binder("bvh", bvh),
          binder("sepia", sepia),
          binder("bilateral", bilateral),
          binder("nbody_flat", nbody_flat),
          binder("divergence", divergence),
          binder("lennard_jones", lennard_jones)};
}

}  // namespace kiln::benchmarks
