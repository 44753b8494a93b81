#pragma once

// The workloads' inputs, which all come from one hash of an element's index.

#include <limits>
#include <utility>

#include "benchmarks/workload.hpp"

namespace kiln::benchmarks {

inline std::uint32_t hash(std::uint32_t index, std::uint32_t seed) {
  std::uint32_t h = (index + seed * 0x9e3779b9U) * 0x85ebca6bU;
  h = (h ^ h >> 15) * 0xc2b2ae35U;
  return h ^ h >> 16;
}

inline Floats uniform(std::uint32_t size, std::uint32_t seed, float low, float high) {
  Floats values(size);
  for (std::uint32_t i = 0; i < size; ++i)
    values[i] = low + (high - low) * static_cast<float>(hash(i, seed) >> 8) / 0x1p24F;
  return values;
}

template <class Vector>
Vector random_bits(std::uint32_t size, std::uint32_t bits) {
  Vector values(size);
  for (std::uint32_t i = 0; i < size; ++i)
    values[i] = static_cast<typename Vector::value_type>(hash(i, 1) >> (32 - bits));
  return values;
}

// Outputs start as what no check accepts, so that an element left unwritten is noticed.
inline Floats unwritten_floats(std::uint32_t size) { return Floats(size, std::numeric_limits<float>::quiet_NaN()); }
inline Words unwritten_words(std::uint32_t size) { return Words(size, std::numeric_limits<std::uint32_t>::max()); }

// A braced list would copy the buffers.
template <class... T>
Arguments arguments(T... values) {
  Arguments list;
  (list.emplace_back(std::move(values)), ...);
  return list;
}

}  // namespace kiln::benchmarks
