#pragma once

#include <map>
#include <string>

#include "benchmarks/kernels.hpp"

namespace kiln {

inline const Client& host() {
  static const Client client = Client::open("interp");
  return client;
}

template <class T>
T argument_for(std::type_identity<Val<T>> /*parameter*/) {
  return {};
}

template <class T>
auto argument_for(std::type_identity<Array<T>> /*parameter*/) {
  if constexpr (std::is_same_v<const T, const Line<f32>>) {
    return lines(host().empty<f32>(4), 4);
  } else {
    return host().empty<std::remove_const_t<T>>(1);
  }
}

// The further workloads are those that the compiler was not tuned to.
enum class Workloads : u8 { tuned, further };

template <class C>
std::map<std::string, CompiledKernel<C>> compile_workloads(const C& compiler, Bounds bounds,
                                                           Workloads which = Workloads::tuned) {
  namespace kernels = benchmarks::kernels;
  std::map<std::string, CompiledKernel<C>> all;
  const auto add = [&]<class... Parameters>(const char* name, void (*function)(Parameters...), CubeDim dim) {
    all.emplace(name, Kernel{name, function, {.bounds = bounds}}.compile(
                          compiler, dim, argument_for(std::type_identity<Parameters>{})...));
  };
  constexpr CubeDim kRow{256};
  constexpr CubeDim kSquare{16, 16};
  if (which == Workloads::further) {
    // `attention` is left out. Nearly all its work is in a loop with no check, so it gets no copy for the interior.
    add("layer_norm", kernels::layer_norm, kRow);
    add("convolution", kernels::convolution, kSquare);
    add("bitonic", kernels::bitonic, kRow);
    add("fft", kernels::fft, kRow);
    add("ray_march", kernels::ray_march, kSquare);
    return all;
  }
  add("saxpy", kernels::saxpy, kRow);
  add("gelu", kernels::gelu, kRow);
  add("black_scholes", kernels::black_scholes, kRow);
  add("reduce", kernels::reduce, kRow);
  add("softmax", kernels::softmax, kRow);
  add("transpose", kernels::transpose, kSquare);
  add("matmul_tiled", kernels::matmul_tiled, kSquare);
  add("matmul_register", kernels::matmul_register, kSquare);
  add("stencil", kernels::stencil, kSquare);
  add("mandelbrot", kernels::mandelbrot, kSquare);
  add("histogram", kernels::histogram, kRow);
  add("scan", kernels::scan, kRow);
  add("nbody", kernels::nbody, kRow);
  add("spmv", kernels::spmv, kRow);
  return all;
}

}  // namespace kiln
