#pragma once

// Calls an ordinary function with a problem's arguments.

#include <map>
#include <span>
#include <type_traits>
#include <utility>

#include "benchmarks/workload.hpp"

namespace kiln::benchmarks {

// An argument in the host's memory. A scalar is a buffer of one element.
struct HostArgument {
  void* data;
  std::size_t size;
  std::size_t bytes;
};

inline HostArgument view_of(Argument& argument) {
  const auto view = []<class T>(T& value) -> HostArgument {
    if constexpr (std::is_arithmetic_v<T>) {
      return {&value, 1, sizeof value};
    } else {
      return {value.data(), value.size(), value.size() * sizeof value[0]};
    }
  };
  return std::visit(view, argument);
}

// A parameter for a buffer whose size no other parameter gives.
template <class T>
struct Span {
  T* data;
  int size;
};

using HostLoop = std::function<void(std::span<const HostArgument>)>;
using HostLoops = std::map<std::string, HostLoop>;

template <class Parameter>
Parameter as_parameter(const HostArgument& argument) {
  if constexpr (std::is_pointer_v<Parameter>) {
    return static_cast<Parameter>(argument.data);
  } else if constexpr (std::is_arithmetic_v<Parameter>) {
    return *static_cast<const Parameter*>(argument.data);
  } else {
    return {static_cast<decltype(Parameter::data)>(argument.data), static_cast<int>(argument.size)};
  }
}

template <class... Parameters, class Function>
void call_with(const Function& function, std::span<const HostArgument> arguments) {
  [&]<std::size_t... kIndex>(std::index_sequence<kIndex...>) {
    function(as_parameter<Parameters>(arguments[kIndex])...);
  }(std::index_sequence_for<Parameters...>{});
}

template <class... Parameters>
HostLoops::value_type host_loop(const char* name, void (*function)(Parameters...)) {
  return {name, [=](std::span<const HostArgument> arguments) { call_with<Parameters...>(function, arguments); }};
}

}  // namespace kiln::benchmarks
