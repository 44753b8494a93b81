#pragma once

#include <kiln/runtime/buffer.hpp>

#include <array>
#include <cstddef>
#include <initializer_list>
#include <utility>

namespace kiln {

// A tensor's shape or its strides. It is made from a braced list or a range of integers of any type, and uses no heap.
class TensorDims {
 public:
  static constexpr std::size_t kMaxRank = 16;

  TensorDims() = default;
  TensorDims(std::initializer_list<detail::WideInteger> values) {
    for (const detail::WideInteger value : values) push_back(value);
  }
  template <class Range>
    requires requires(const Range& range) { detail::WideInteger(*std::begin(range)); }
  TensorDims(const Range& values) {  // NOLINT(*-explicit-constructor)
    for (const auto value : values) push_back(value);
  }

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] const u64* begin() const { return values_.data(); }
  [[nodiscard]] const u64* end() const { return values_.data() + size_; }
  u64 operator[](std::size_t dim) const;

  // Returns the product of the values, which is 1 for no dimensions. Throws an `Error` if it overflows a u64.
  [[nodiscard]] u64 elements() const;

  // The strides of a dense row-major tensor of this shape.
  [[nodiscard]] TensorDims dense_strides() const;

  friend bool operator==(const TensorDims&, const TensorDims&) = default;

 private:
  void push_back(detail::WideInteger value);

  std::array<u64, kMaxRank> values_{};
  std::size_t size_ = 0;
};

namespace detail {

bool is_dense(const TensorDims& shape, const TensorDims& strides);

// Adds each dimension's size and stride, and refuses a tensor that reaches past its buffer.
void register_dims(KernelLauncher& launcher, const TensorDims& shape, const TensorDims& strides, u64 buffer_size);

}  // namespace detail

// A buffer with a shape and strides, and the launch argument for a `Tensor<T>`. Strides count elements, and default to
// those of a dense row-major tensor.
template <class T>
struct TensorHandle {
  Buffer<T> buffer;
  TensorDims shape;
  TensorDims strides = shape.dense_strides();

  // Whether the elements lie in row-major order with no gaps.
  [[nodiscard]] bool is_dense() const { return detail::is_dense(shape, strides); }

  void register_with(KernelLauncher& launcher) const {
    launcher.add_buffer(buffer);
    detail::register_dims(launcher, shape, strides, buffer.size());
  }
};

template <class T>
TensorHandle(Buffer<T>, TensorDims) -> TensorHandle<T>;
template <class T>
TensorHandle(Buffer<T>, TensorDims, TensorDims) -> TensorHandle<T>;

// The argument for a `Tensor<Line<T>>`.
template <class T>
struct TensorLines {
  TensorHandle<T> tensor;
  u64 line_size = 1;

  void register_with(KernelLauncher& launcher) const {
    launcher.add_buffer(tensor.buffer, line_size);
    detail::register_dims(launcher, tensor.shape, tensor.strides, tensor.buffer.size());
  }
};

// Passes a tensor whose buffer is indexed in lines. Its shape and strides still count elements.
template <class T>
[[nodiscard]] TensorLines<T> lines(TensorHandle<T> tensor, u64 width) {
  return {std::move(tensor), width};
}

}  // namespace kiln
