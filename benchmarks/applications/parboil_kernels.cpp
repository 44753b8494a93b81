// Kernels in the manner of Parboil. `parboil.cl` has the same ones, unit for unit.

#include <array>
#include <numbers>

#include "benchmarks/applications/kernels.hpp"
#include "benchmarks/applications/lattice.hpp"

namespace kiln::benchmarks {
namespace {

// A seven-point stencil, in which a unit walks along z. The grid's faces are left as they are.
void stencil_3d(Array<f32> out, Array<const f32> in, Val<f32> c0, Val<f32> c1, Val<i32> nx, Val<i32> ny, Val<i32> nz) {
  Val<i32> x = cast<i32>(absolute_pos_x());
  Val<i32> y = cast<i32>(absolute_pos_y());
  if_(x > 0 && y > 0 && x < nx - 1 && y < ny - 1, [&] {
    for (Val<i32> z : range(1, nz - 1)) {
      Val<i32> i = x + nx * (y + ny * z);
      out[i] = c1 * (in[i + nx * ny] + in[i - nx * ny] + in[i + nx] + in[i - nx] + in[i + 1] + in[i - 1]) - c0 * in[i];
    }
  });
}

// The Q matrix of an MRI reconstruction. Each sample of k-space is x, y, z and a magnitude.
void mri_q(Array<f32> real, Array<f32> imaginary, Array<const f32> x, Array<const f32> y, Array<const f32> z,
           Array<const f32> k, Val<u32> n, Val<u32> samples) {
  Val<u32> i = absolute_pos();
  return_if(i >= n);
  Var<f32> re = 0.F;
  Var<f32> im = 0.F;
  for (Val<u32> s : range(samples)) {
    Val<f32> phase = 2 * std::numbers::pi_v<f32> * (k[4 * s] * x[i] + k[4 * s + 1] * y[i] + k[4 * s + 2] * z[i]);
    re += k[4 * s + 3] * cos(phase);
    im += k[4 * s + 3] * sin(phase);
  }
  real[i] = re;
  imaginary[i] = im;
}

// The potential at each point of a lattice, from the atoms within a cutoff. An atom is x, y, z and a charge.
void cutcp(Array<f32> lattice, Array<const f32> atoms, Val<f32> cutoff2, Val<u32> side, Val<u32> count) {
  Val<u32> i = absolute_pos();
  return_if(i >= side * side * side);
  Val<f32> x = cast<f32>(i % side);
  Val<f32> y = cast<f32>(i / side % side);
  Val<f32> z = cast<f32>(i / (side * side));
  Var<f32> energy = 0.F;
  for (Val<u32> a : range(count)) {
    Val<f32> dx = atoms[4 * a] - x;
    Val<f32> dy = atoms[4 * a + 1] - y;
    Val<f32> dz = atoms[4 * a + 2] - z;
    Val<f32> r2 = dx * dx + dy * dy + dz * dz + 0.1F;
    if_(r2 < cutoff2, [&] {
      Val<f32> s = 1.F - r2 / cutoff2;
      energy += atoms[4 * a + 3] * rsqrt(r2) * s * s;
    });
  }
  lattice[i] = energy;
}

// A histogram with too many bins for shared memory.
void histo(Array<u32> bins, Array<const u32> image, Val<u32> n) {
  for (Val<u32> i : range(absolute_pos(), n, cube_count() * cube_dim())) atomic_add(bins, image[i], 1);
}

// One step of a lattice Boltzmann fluid, D2Q9, on a torus. Each direction has its own plane of cells.
void lbm(Array<f32> out, Array<const f32> in, Array<const u8> solid, Val<f32> omega, Val<i32> nx, Val<i32> ny) {
  Val<i32> x = cast<i32>(absolute_pos_x());
  Val<i32> y = cast<i32>(absolute_pos_y());
  return_if(x >= nx || y >= ny);
  Local<f32> f(9);
  Var<f32> density = 0.F;
  Var<f32> ux = 0.F;
  Var<f32> uy = 0.F;
  for (int d = 0; d < 9; ++d) {
    f[d] = in[d * nx * ny + (y - kLatticeY[d] + ny) % ny * nx + (x - kLatticeX[d] + nx) % nx];
    density += f[d];
    ux += f[d] * kLatticeX[d];
    uy += f[d] * kLatticeY[d];
  }
  Val<i32> cell = y * nx + x;
  if_(solid[cell] != 0, [&] {
    for (int d = 0; d < 9; ++d) out[d * nx * ny + cell] = f[kLatticeOpposite[d]];
  }).else_([&] {
    ux /= density;
    uy /= density;
    for (int d = 0; d < 9; ++d) {
      Val<f32> u = 3.F * (ux * kLatticeX[d] + uy * kLatticeY[d]);
      Val<f32> balance = kLatticeWeights[d] * density * (1.F + u + 0.5F * u * u - 1.5F * (ux * ux + uy * uy));
      out[d * nx * ny + cell] = f[d] + omega * (balance - f[d]);
    }
  });
}

// A cube takes an 8 by 8 block of a frame, and each unit compares it with one of 16 by 16 places in the reference.
void sad(Array<u32> out, Array<const u8> frame, Array<const u8> reference, Val<u32> width) {
  Val<u32> corner = cube_pos_y() * 8 * width + cube_pos_x() * 8;
  Var<u32> sum = 0;
  for (Val<u32> y : range(8)) {
    for (Val<u32> x : range(8)) {
      Val<i32> own = cast<i32>(frame[corner + y * width + x]);
      Val<i32> other = cast<i32>(reference[corner + (y + unit_pos_y()) * width + x + unit_pos_x()]);
      sum += cast<u32>(abs(own - other));
    }
  }
  out[cube_pos() * 256 + unit_pos()] = sum;
}

}  // namespace

Binders parboil_kernels() {
  return {binder("stencil_3d", stencil_3d), binder("mri_q", mri_q), binder("cutcp", cutcp),
          binder("histo", histo),           binder("lbm", lbm),     binder("sad", sad)};
}

}  // namespace kiln::benchmarks
