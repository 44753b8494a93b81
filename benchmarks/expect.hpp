#pragma once

// What the checks share.

#include <fmt/format.h>

#include <cmath>
#include <stdexcept>
#include <tuple>
#include <utility>

#include "benchmarks/workload.hpp"

namespace kiln::benchmarks {

struct Tolerance {
  double absolute = 0;
  double relative = 0;
};

inline constexpr Tolerance kExact{};

template <class T>
void expect(const std::vector<T>& output, std::size_t index, double expected, Tolerance tolerance) {
  const double actual = output[index];
  if (std::abs(actual - expected) <= tolerance.absolute + tolerance.relative * std::abs(expected)) return;
  throw std::runtime_error(fmt::format("element {} is {}, but should be {}", index, output[index], expected));
}

// References to the arguments from `first` on.
template <class... T>
std::tuple<const T&...> unpack(const Arguments& arguments, std::size_t first = 0) {
  return [&]<std::size_t... kIndex>(std::index_sequence<kIndex...>) {
    return std::tie(std::get<T>(arguments[first + kIndex])...);
  }(std::index_sequence_for<T...>{});
}

// For an image in which a few pixels, near an edge, depend on rounding.
inline void expect_few(std::size_t different, std::size_t pixels) {
  if (different * 200 <= pixels) return;
  throw std::runtime_error(fmt::format("{} of {} pixels differ, which is over 0.5%", different, pixels));
}

}  // namespace kiln::benchmarks
