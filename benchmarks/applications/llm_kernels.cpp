// Kernels in the manner of llm.c. `llm.cl` has the same ones, unit for unit.

#include <kiln/library/cube.hpp>

#include "benchmarks/applications/kernels.hpp"

namespace kiln::benchmarks {
namespace {

// Calls `body` for the rows that are this plane's, whatever the width of a plane.
template <class Body>
void for_rows_of_plane(Val<u32> rows, const Body& body) {
  Val<u32> planes = cube_dim() / plane_dim();
  for (Val<u32> row : range(cube_pos() * planes + plane_pos(), rows, cube_count() * planes)) body(row);
}

// Adds each token's embedding to its position's.
void encoder(Array<f32> out, Array<const u32> tokens, Array<const f32> of_token, Array<const f32> of_position,
             Val<u32> batch, Val<u32> length, Val<u32> channels) {
  Val<u32> i = absolute_pos();
  if_(i < batch * length * channels, [&] {
    Val<u32> bt = i / channels;
    Val<u32> b = bt / length;
    Val<u32> t = bt % length;
    Val<u32> c = i % channels;
    out[b * length * channels + t * channels + c] =
        of_token[tokens[b * length + t] * channels + c] + of_position[t * channels + c];
  });
}

// Layer normalisation with a unit for each row.
void layer_norm_rows(Array<f32> out, Array<const f32> in, Array<const f32> gain, Array<const f32> bias, Val<u32> rows,
                     Val<u32> channels) {
  Val<u32> row = absolute_pos();
  if_(row < rows, [&] {
    Var<f32> mean = 0.F;
    for (Val<u32> c : range(channels)) mean += in[row * channels + c];
    mean /= cast<f32>(channels);
    Var<f32> variance = 0.F;
    for (Val<u32> c : range(channels)) {
      Val<f32> shifted = in[row * channels + c] - mean;
      variance += shifted * shifted;
    }
    Val<f32> scale = rsqrt(variance / cast<f32>(channels) + 1e-5F);
    for (Val<u32> c : range(channels))
      out[row * channels + c] = scale * (in[row * channels + c] - mean) * gain[c] + bias[c];
  });
}

// Softmax with a plane for each row.
void softmax_planes(Array<f32> out, Array<const f32> in, Val<u32> rows, Val<u32> width) {
  for_rows_of_plane(rows, [&](Val<u32> row) {
    Var<f32> top = -1e30F;
    for (Val<u32> i : range(unit_pos_plane(), width, plane_dim())) top = max(top, in[row * width + i]);
    top = plane_max(top);
    Var<f32> sum = 0.F;
    for (Val<u32> i : range(unit_pos_plane(), width, plane_dim())) {
      out[row * width + i] = exp(in[row * width + i] - top);
      sum += out[row * width + i];
    }
    sum = plane_sum(sum);
    for (Val<u32> i : range(unit_pos_plane(), width, plane_dim())) out[row * width + i] /= sum;
  });
}

// RMS normalisation with a cube for each row.
void rms_norm(Array<f32> out, Array<const f32> in, Array<const f32> gain, Val<u32> width) {
  Val<u32> first = cube_pos() * width;
  Var<f32> squares = 0.F;
  for (Val<u32> i : range(unit_pos(), width, cube_dim())) squares += in[first + i] * in[first + i];
  Val<f32> scale = rsqrt(library::cube_reduce(squares) / cast<f32>(width) + 1e-5F);
  for (Val<u32> i : range(unit_pos(), width, cube_dim())) out[first + i] = in[first + i] * scale * gain[i];
}

// A matrix of signed bytes times a vector of them, with a plane for each row. A word holds four bytes.
void matvec_int8(Array<f32> out, Array<const i32> weights, Array<const i32> x, Array<const f32> scales, Val<u32> rows,
                 Val<u32> words) {
  for_rows_of_plane(rows, [&](Val<u32> row) {
    Var<i32> sum = 0;
    for (Val<u32> i : range(unit_pos_plane(), words, plane_dim()))
      sum = packed_dot(weights[row * words + i], x[i], sum);
    Val<i32> total = plane_sum(sum);
    if_(unit_pos_plane() == 0, [&] { out[row] = cast<f32>(total) * scales[row]; });
  });
}

// One step of the AdamW optimiser.
void adamw(Array<f32> weights, Array<f32> m, Array<f32> v, Array<const f32> gradients, Val<f32> rate, Val<u32> n) {
  for (Val<u32> i : range(absolute_pos(), n, cube_count() * cube_dim())) {
    Val<f32> g = gradients[i];
    m[i] = 0.9F * m[i] + 0.1F * g;
    v[i] = 0.999F * v[i] + 0.001F * g * g;
    weights[i] -= rate * (m[i] / (sqrt(v[i]) + 1e-8F) + 0.01F * weights[i]);
  }
}

}  // namespace

Binders llm_kernels() {
  return {binder("encoder", encoder),
          binder("layer_norm_rows", layer_norm_rows),
          binder("softmax_planes", softmax_planes),
          binder("rms_norm", rms_norm),
          binder("matvec_int8", matvec_int8),
          binder("adamw", adamw)};
}

}  // namespace kiln::benchmarks
