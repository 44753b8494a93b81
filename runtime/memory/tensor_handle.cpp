#include <kiln/runtime/tensor_handle.hpp>
#include <kiln/support/error.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace kiln {
namespace {

bool is_empty(const TensorDims& shape) { return std::ranges::find(shape, 0) != shape.end(); }

// Whether the last element of a tensor that has elements lies before `size`.
bool lies_within(const TensorDims& shape, const TensorDims& strides, u64 size) {
  u64 last = 0;
  for (std::size_t dim = 0; dim < shape.size(); ++dim) {
    u64 reach = 0;
    if (__builtin_mul_overflow(shape[dim] - 1, strides[dim], &reach)) return false;
    if (__builtin_add_overflow(last, reach, &last)) return false;
  }
  return last < size;
}

u64 grown(u64 elements, u64 factor, const TensorDims& shape) {
  if (__builtin_mul_overflow(elements, factor, &elements)) {
    throw Error(fmt::format("the shape [{}] has more elements than u64 can count", fmt::join(shape, ", ")));
  }
  return elements;
}

}  // namespace

u64 TensorDims::operator[](std::size_t dim) const {
  if (dim >= size_) throw Error(fmt::format("a tensor of rank {} has no dimension {}", size_, dim));
  return values_[dim];
}

u64 TensorDims::elements() const {
  if (is_empty(*this)) return 0;
  u64 product = 1;
  for (const u64 value : *this) product = grown(product, value, *this);
  return product;
}

TensorDims TensorDims::dense_strides() const {
  TensorDims strides = *this;
  for (std::size_t dim = size_; dim-- > 0;) {
    strides.values_[dim] = dim + 1 == size_ ? 1 : grown(strides.values_[dim + 1], values_[dim + 1], *this);
  }
  return strides;
}

void TensorDims::push_back(detail::WideInteger value) {
  if (value.negative) throw Error(fmt::format("a tensor's size or stride cannot be negative, as {} is", value.text()));
  if (size_ == kMaxRank) throw Error(fmt::format("a tensor's rank is limited to {}", kMaxRank));
  values_[size_++] = value.bits;
}

namespace detail {

bool is_dense(const TensorDims& shape, const TensorDims& strides) {
  if (shape.size() != strides.size()) return false;
  if (is_empty(shape)) return true;
  const TensorDims dense = shape.dense_strides();
  for (std::size_t dim = 0; dim < shape.size(); ++dim) {
    if (shape[dim] != 1 && strides[dim] != dense[dim]) return false;
  }
  return true;
}

void register_dims(KernelLauncher& launcher, const TensorDims& shape, const TensorDims& strides, u64 buffer_size) {
  const auto refuse = [&](std::string_view why) {
    launcher.refuse(fmt::format("a tensor of shape [{}] and strides [{}] {}", fmt::join(shape, ", "),
                                fmt::join(strides, ", "), why));
  };
  if (shape.size() != strides.size()) refuse("needs one stride for each dimension");
  if (!is_empty(shape) && !lies_within(shape, strides, buffer_size)) {
    refuse(fmt::format("reaches past the end of its buffer of {} elements", buffer_size));
  }
  for (std::size_t dim = 0; dim < shape.size(); ++dim) {
    launcher.add_extent(shape[dim]);
    launcher.add_extent(strides[dim]);
  }
}

}  // namespace detail
}  // namespace kiln
