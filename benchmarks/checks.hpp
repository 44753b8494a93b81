#pragma once

// Each is a `Problem::check`. It compares every output element with a plain reference, in double precision.

#include "benchmarks/workload.hpp"

namespace kiln::benchmarks {

inline constexpr std::uint32_t kUnits = 256;  // In a cube.
inline constexpr std::uint32_t kSoftmaxRow = 1024;
inline constexpr std::uint32_t kFeatures = 32;  // Of a query, a key or a value.

void check_saxpy(const Arguments& arguments, const Arguments& outputs);
void check_gelu(const Arguments& arguments, const Arguments& outputs);
void check_black_scholes(const Arguments& arguments, const Arguments& outputs);
void check_reduce(const Arguments& arguments, const Arguments& outputs);
void check_softmax(const Arguments& arguments, const Arguments& outputs);
void check_transpose(const Arguments& arguments, const Arguments& outputs);
void check_matmul(const Arguments& arguments, const Arguments& outputs);
void check_stencil(const Arguments& arguments, const Arguments& outputs);
void check_mandelbrot(const Arguments& arguments, const Arguments& outputs);
void check_histogram(const Arguments& arguments, const Arguments& outputs);
void check_scan(const Arguments& arguments, const Arguments& outputs);
void check_nbody(const Arguments& arguments, const Arguments& outputs);
void check_spmv(const Arguments& arguments, const Arguments& outputs);

void check_layer_norm(const Arguments& arguments, const Arguments& outputs);
void check_attention(const Arguments& arguments, const Arguments& outputs);
void check_convolution(const Arguments& arguments, const Arguments& outputs);
void check_bitonic(const Arguments& arguments, const Arguments& outputs);
void check_fft(const Arguments& arguments, const Arguments& outputs);
void check_ray_march(const Arguments& arguments, const Arguments& outputs);

// The trips that the references' loops make over a whole image.
double mandelbrot_trips(std::uint32_t n, std::uint32_t limit);
double ray_march_trips(std::uint32_t n, std::uint32_t limit);

}  // namespace kiln::benchmarks
