#pragma once

// Turns a kernel function and a problem into a call that launches it.

#include <kiln/kiln.hpp>

#include <map>
#include <tuple>
#include <type_traits>
#include <utility>

#include "benchmarks/workload.hpp"

namespace kiln::benchmarks {

using DeviceArgument = std::variant<f32, u32, Buffer<f32>, Buffer<u32>, Buffer<u8>, Buffer<i32>, Buffer<f64>>;
using DeviceArguments = std::vector<DeviceArgument>;

// What is passed for a parameter of each type.
template <class T>
T argument_for(std::type_identity<Val<T>> /*parameter*/, const DeviceArgument& argument) {
  return static_cast<T>(std::get<std::conditional_t<std::is_integral_v<T>, u32, T>>(argument));
}

template <class T>
auto argument_for(std::type_identity<Array<T>> /*parameter*/, const DeviceArgument& argument) {
  if constexpr (std::is_same_v<const T, const Line<f32>>) {
    return lines(std::get<Buffer<f32>>(argument), 4);  // OpenCL's float4.
  } else {
    return std::get<Buffer<std::remove_const_t<T>>>(argument);
  }
}

template <class... Parameters, std::size_t... kIndex>
auto arguments_for([[maybe_unused]] const DeviceArguments& arguments, std::index_sequence<kIndex...> /*indices*/) {
  return std::tuple{argument_for(std::type_identity<Parameters>{}, arguments.at(kIndex))...};
}

using Launch = std::function<void()>;
using Binder = std::function<Launch(const Client&, const Problem&, const DeviceArguments&, KernelOptions)>;
using Binders = std::map<std::string, Binder>;

// Types are sorted out once, so that a timed launch is a user's plain `launch`.
template <class... Parameters>
Binders::value_type binder(const char* name, void (*function)(Parameters...)) {
  const auto bind = [=](const Client& client, const Problem& problem, const DeviceArguments& arguments,
                        KernelOptions options) {
    const Kernel kernel{name, function, options};
    const auto values = arguments_for<Parameters...>(arguments, std::index_sequence_for<Parameters...>{});
    const CubeCount count{problem.cube_count[0], problem.cube_count[1]};
    const CubeDim dim{problem.cube_dim[0], problem.cube_dim[1]};
    return [=] { std::apply([&](const auto&... value) { kernel.launch(client, count, dim, value...); }, values); };
  };
  return {name, bind};
}

}  // namespace kiln::benchmarks
