#pragma once

// The kernels of `kernels.cl` in kiln's language, unit for unit, with the same parameters.

#include <kiln/kiln.hpp>

namespace kiln::benchmarks::kernels {

void saxpy(Array<f32> y, Array<const f32> x, Val<f32> a, Val<u32> n);
void gelu(Array<f32> y, Array<const f32> x, Val<u32> n);
void black_scholes(Array<f32> call, Array<f32> put, Array<const f32> spot, Array<const f32> strike,
                   Array<const f32> years, Val<f32> rate, Val<f32> vol, Val<u32> n);
void reduce(Array<f32> partial, Array<const f32> x);
void softmax(Array<f32> y, Array<const f32> x);
void transpose(Array<f32> out, Array<const f32> in, Val<u32> n);
void matmul_tiled(Array<f32> c, Array<const f32> a, Array<const f32> b, Val<u32> n);
void matmul_register(Array<f32> c, Array<const f32> a, Array<const f32> b, Val<u32> n);
void stencil(Array<f32> out, Array<const f32> in, Val<u32> n);
void mandelbrot(Array<u32> out, Val<u32> n, Val<u32> limit);
void histogram(Array<u32> bins, Array<const u8> data);
void scan(Array<u32> out, Array<const u32> in);
void nbody(Array<Line<f32>> accel, Array<const Line<f32>> body, Val<f32> soften, Val<u32> n);
void spmv(Array<f32> y, Array<const u32> start, Array<const u32> column, Array<const f32> value, Array<const f32> x,
          Val<u32> n);
void empty();

void layer_norm(Array<f32> y, Array<const f32> x, Array<const f32> gain, Array<const f32> bias, Val<u32> width);
void attention(Array<f32> out, Array<const f32> q, Array<const f32> k, Array<const f32> v, Val<f32> scale, Val<u32> n);
void convolution(Array<f32> out, Array<const f32> in, Array<const f32> weights, Val<u32> n, Val<u32> taps);
void bitonic(Array<u32> out, Array<const u32> in, Val<u32> distance, Val<u32> run);
void fft(Array<f32> out, Array<const f32> in, Val<u32> span, Val<u32> half);
void ray_march(Array<f32> out, Val<u32> n, Val<u32> limit);

}  // namespace kiln::benchmarks::kernels
