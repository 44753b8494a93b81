#pragma once

#include <kiln/library.hpp>

#include <gmock/gmock.h>

#include <cmath>
#include <limits>
#include <random>
#include <vector>

#include "tests/support/errors.hpp"
#include "tests/support/test_client.hpp"

namespace kiln::library::test {

using testing::HasSubstr;

inline constexpr f32 kNan = std::numeric_limits<f32>::quiet_NaN();
inline constexpr f32 kInfinity = std::numeric_limits<f32>::infinity();
inline constexpr f32 kLargest = std::numeric_limits<f32>::max();

inline const Client& client() {
  static const Client opened = open_test_client();
  return opened;
}

// Any integers, or floats in [-1, 1].
template <class T>
std::vector<T> random_values(u64 size, u64 seed = 1) {
  std::mt19937_64 engine(seed);
  std::vector<T> values(size);
  for (T& value : values) {
    if constexpr (std::is_integral_v<T>) {
      value = static_cast<T>(engine());
    } else {
      value = static_cast<T>(std::uniform_real_distribution<f32>(-1, 1)(engine));
    }
  }
  return values;
}

using Index = std::vector<u64>;

template <class Body>
void for_each_index(const TensorDims& shape, const Body& body) {
  Index index(shape.size());
  for (u64 count = shape.elements(); count > 0; --count) {
    body(index);
    for (std::size_t dim = shape.size(); dim-- > 0;) {
      if (++index[dim] < shape[dim]) break;
      index[dim] = 0;
    }
  }
}

// A tensor of random elements, and the host's copy of its buffer.
template <class T>
struct Mirrored {
  explicit Mirrored(const TensorDims& shape, u64 seed = 1) : Mirrored(shape, shape.dense_strides(), seed) {}

  Mirrored(const TensorDims& shape, const TensorDims& strides, u64 seed) : handle{{}, shape, strides} {
    u64 reach = 1;
    for (std::size_t dim = 0; dim < shape.size(); ++dim) reach += (shape[dim] - 1) * strides[dim];
    values = random_values<T>(shape.elements() == 0 ? 0 : reach, seed);
    upload();
  }

  void upload() { handle.buffer = client().upload(values); }
  [[nodiscard]] std::vector<T> download() const { return client().download(handle.buffer); }

  // It broadcasts to a longer index.
  [[nodiscard]] u64 offset(const Index& index) const {
    u64 sum = 0;
    const std::size_t rank = handle.shape.size();
    for (std::size_t dim = 0; dim < rank; ++dim) {
      if (handle.shape[dim] != 1) sum += index[index.size() - rank + dim] * handle.strides[dim];
    }
    return sum;
  }

  T& operator[](const Index& index) { return values[offset(index)]; }
  const T& operator[](const Index& index) const { return values[offset(index)]; }

  std::vector<T> values;
  TensorHandle<T> handle;
};

// Expects each element of `out` to be within `absolute + relative * |expected|` of `expected(index)`, and the gaps
// between them to be as they were.
template <class T, class Expected>
void expect_tensor(const Mirrored<T>& out, const Expected& expected, f64 absolute = 0, f64 relative = 0) {
  std::vector<f64> wanted(out.values.begin(), out.values.end());
  std::vector<bool> is_element(wanted.size());
  for_each_index(out.handle.shape, [&](const Index& index) {
    wanted[out.offset(index)] = static_cast<f64>(expected(index));
    is_element[out.offset(index)] = true;
  });
  const std::vector<T> found = out.download();
  for (std::size_t i = 0; i < found.size(); ++i) {
    const auto value = static_cast<f64>(found[i]);
    if (value == wanted[i] || (std::isnan(value) && std::isnan(wanted[i]))) continue;
    ASSERT_NEAR(value, wanted[i], is_element[i] ? absolute + (relative * std::abs(wanted[i])) : 0) << "at " << i;
  }
}

// Composes the maps x → a·x + b that a word's halves stand for. It is associative, and does not commute.
inline constexpr auto kCompose = [](auto first, auto second) {
  const auto a = second >> 16;
  return ((((first >> 16) * a) | 1U) << 16) | ((((first & 0xFFFFU) * a) + second) & 0xFFFFU);
};

// Their a is odd, so that no product of them forgets its first factors.
inline std::vector<u32> random_maps(u64 size) {
  std::vector<u32> maps = random_values<u32>(size);
  for (u32& map : maps) map |= 1U << 16;
  return maps;
}

}  // namespace kiln::library::test
