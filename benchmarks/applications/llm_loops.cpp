// The jobs of `llm_kernels.cpp`, as loops for a CPU.

#include <cmath>
#include <cstdint>

#include "benchmarks/applications/loops.hpp"

namespace kiln::benchmarks::KILN_LOOPS {
namespace {

void encoder(float* __restrict out, const unsigned* tokens, const float* of_token, const float* of_position, int batch,
             int length, int channels) {
#pragma omp parallel for
  for (int bt = 0; bt < batch * length; ++bt) {
    const float* token = of_token + (static_cast<int>(tokens[bt]) * channels);
    const float* position = of_position + (bt % length * channels);
#pragma omp simd
    for (int c = 0; c < channels; ++c) out[(bt * channels) + c] = token[c] + position[c];
  }
}

void layer_norm_rows(float* __restrict out, const float* in, const float* gain, const float* bias, int rows,
                     int channels) {
#pragma omp parallel for
  for (int row = 0; row < rows; ++row) {
    const float* x = in + (row * channels);
    float mean = 0;
    float variance = 0;
#pragma omp simd reduction(+ : mean)
    for (int c = 0; c < channels; ++c) mean += x[c];
    mean /= static_cast<float>(channels);
#pragma omp simd reduction(+ : variance)
    for (int c = 0; c < channels; ++c) variance += (x[c] - mean) * (x[c] - mean);
    const float scale = 1 / std::sqrt((variance / static_cast<float>(channels)) + 1e-5F);
#pragma omp simd
    for (int c = 0; c < channels; ++c) out[(row * channels) + c] = (scale * (x[c] - mean) * gain[c]) + bias[c];
  }
}

void softmax_planes(float* __restrict out, const float* in, int rows, int width) {
#pragma omp parallel for
  for (int row = 0; row < rows; ++row) {
    const float* x = in + (row * width);
    float* y = out + (row * width);
    float top = -1e30F;
    float sum = 0;
#pragma omp simd reduction(max : top)
    for (int i = 0; i < width; ++i) top = std::fmax(top, x[i]);
#pragma omp simd reduction(+ : sum)
    for (int i = 0; i < width; ++i) {
      y[i] = std::exp(x[i] - top);
      sum += y[i];
    }
#pragma omp simd
    for (int i = 0; i < width; ++i) y[i] /= sum;
  }
}

void rms_norm(Span<float> out, const float* in, const float* gain, int width) {
#pragma omp parallel for
  for (int row = 0; row < out.size / width; ++row) {
    const float* x = in + (row * width);
    float squares = 0;
#pragma omp simd reduction(+ : squares)
    for (int i = 0; i < width; ++i) squares += x[i] * x[i];
    const float scale = 1 / std::sqrt((squares / static_cast<float>(width)) + 1e-5F);
#pragma omp simd
    for (int i = 0; i < width; ++i) out.data[(row * width) + i] = x[i] * scale * gain[i];
  }
}

void matvec_int8(float* out, const std::int8_t* weights, const std::int8_t* x, const float* scales, int rows,
                 int words) {
  const int width = 4 * words;
#pragma omp parallel for
  for (int row = 0; row < rows; ++row) {
    int sum = 0;
    for (int i = 0; i < width; ++i) sum += weights[(row * width) + i] * x[i];
    out[row] = static_cast<float>(sum) * scales[row];
  }
}

void adamw(float* weights, float* m, float* v, const float* gradients, float rate, int n) {
#pragma omp parallel for simd
  for (int i = 0; i < n; ++i) {
    const float g = gradients[i];
    m[i] = (0.9F * m[i]) + (0.1F * g);
    v[i] = (0.999F * v[i]) + (0.001F * g * g);
    weights[i] -= rate * ((m[i] / (std::sqrt(v[i]) + 1e-8F)) + (0.01F * weights[i]));
  }
}

}  // namespace

HostLoops llm_loops() {
  return {host_loop("encoder", encoder),
          host_loop("layer_norm_rows", layer_norm_rows),
          host_loop("softmax_planes", softmax_planes),
          host_loop("rms_norm", rms_norm),
          host_loop("matvec_int8", matvec_int8),
          host_loop("adamw", adamw)};
}

}  // namespace kiln::benchmarks::KILN_LOOPS
