#pragma once

#include <kiln/frontend/layout.hpp>

// The other arguments for an `AnyLayout` or a `View`. Two place elements in memory, and the rest wrap any layout.
// Sizes, strides and offsets count elements and are run-time values, unless they are said to select a compiled kernel.
// Lines lie along the last dimension, and a launch that would split one is refused.
namespace kiln {

// Which dimension has the stride 1 selects a kernel.
struct StridedLayoutLaunch {
  TensorDims shape;
  TensorDims strides = shape.dense_strides();
  u64 line_size = 1;

  template <class T>
  static StridedLayoutLaunch from_handle(const TensorHandle<T>& tensor, u64 line_size = 1) {
    return {tensor.shape, tensor.strides, line_size};
  }

  void register_with(KernelLauncher& launcher) const;
  [[nodiscard]] LayoutSummary summary() const { return {shape, line_size}; }
  [[nodiscard]] AnyLayout trace(ParameterReader& reader) const;
};

// Whole tiles in row-major order, each of them row-major too. The tile selects a kernel.
struct TiledLayoutLaunch {
  TensorDims shape;
  TensorDims tile;
  u64 line_size = 1;

  // How many a buffer needs, with the padding of the tiles at the edges.
  [[nodiscard]] u64 elements() const;

  void register_with(KernelLauncher& launcher) const;
  [[nodiscard]] LayoutSummary summary() const { return {shape, line_size}; }
  [[nodiscard]] AnyLayout trace(ParameterReader& reader) const;
};

namespace detail {

// What each wrapper adds to its inner layout. The first of each pair refuses what does not fit that.
void register_permutation(KernelLauncher& launcher, const LayoutSummary& inner, const TensorDims& axes);
LayoutSummary permuted(const LayoutSummary& inner, const TensorDims& axes);
void register_slice(KernelLauncher& launcher, const LayoutSummary& inner, const TensorDims& offset,
                    const TensorDims& shape);
AnyLayout trace_slice(ParameterReader& reader, const AnyLayout& inner);
void register_broadcast(KernelLauncher& launcher, const LayoutSummary& inner, const TensorDims& shape);
AnyLayout trace_broadcast(ParameterReader& reader, const AnyLayout& inner, const TensorDims& from, std::size_t rank);
void register_flat(KernelLauncher& launcher, const LayoutSummary& inner);
AnyLayout trace_flat(ParameterReader& reader, const AnyLayout& inner);

u64 widest_line_size(const TensorDims& shape, const TensorDims& strides, u64 buffer_size, u64 most);

}  // namespace detail

// Dimension i is `axes[i]` of the inner layout. The axes select a kernel.
template <LayoutLaunch Inner>
struct PermutedLayoutLaunch {
  Inner inner;
  TensorDims axes;

  void register_with(KernelLauncher& launcher) const {
    inner.register_with(launcher);
    detail::register_permutation(launcher, inner.summary(), axes);
  }
  [[nodiscard]] LayoutSummary summary() const { return detail::permuted(inner.summary(), axes); }
  [[nodiscard]] AnyLayout trace(ParameterReader& reader) const {
    return inner.trace(reader).permuted(axes, detail::kSameLine);
  }
};

// A box within the inner layout.
template <LayoutLaunch Inner>
struct SlicedLayoutLaunch {
  Inner inner;
  TensorDims offset;
  TensorDims shape;

  void register_with(KernelLauncher& launcher) const {
    inner.register_with(launcher);
    detail::register_slice(launcher, inner.summary(), offset, shape);
  }
  [[nodiscard]] LayoutSummary summary() const { return {shape, inner.summary().line_size}; }
  [[nodiscard]] AnyLayout trace(ParameterReader& reader) const {
    return detail::trace_slice(reader, inner.trace(reader));
  }
};

// As in NumPy: dimensions are added in front, and those of size 1 repeat. Which those are selects a kernel.
template <LayoutLaunch Inner>
struct BroadcastLayoutLaunch {
  Inner inner;
  TensorDims shape;

  void register_with(KernelLauncher& launcher) const {
    inner.register_with(launcher);
    detail::register_broadcast(launcher, inner.summary(), shape);
  }
  [[nodiscard]] LayoutSummary summary() const { return {shape, inner.summary().line_size}; }
  [[nodiscard]] AnyLayout trace(ParameterReader& reader) const {
    return detail::trace_broadcast(reader, inner.trace(reader), inner.summary().shape, shape.size());
  }
};

// One dimension that counts the inner layout's elements in row-major order. It divides by multiplying.
template <LayoutLaunch Inner>
struct FlatLayoutLaunch {
  Inner inner;

  void register_with(KernelLauncher& launcher) const {
    inner.register_with(launcher);
    detail::register_flat(launcher, inner.summary());
  }
  [[nodiscard]] LayoutSummary summary() const {
    return {{inner.summary().shape.elements()}, inner.summary().line_size};
  }
  [[nodiscard]] AnyLayout trace(ParameterReader& reader) const {
    return detail::trace_flat(reader, inner.trace(reader));
  }
};

template <class Inner>
PermutedLayoutLaunch(Inner, TensorDims) -> PermutedLayoutLaunch<Inner>;
template <class Inner>
SlicedLayoutLaunch(Inner, TensorDims, TensorDims) -> SlicedLayoutLaunch<Inner>;
template <class Inner>
BroadcastLayoutLaunch(Inner, TensorDims) -> BroadcastLayoutLaunch<Inner>;
template <class Inner>
FlatLayoutLaunch(Inner) -> FlatLayoutLaunch<Inner>;

// The largest power of two up to `most` that each tensor can be passed in lines of.
template <class... T>
u64 widest_line_size(u64 most, const TensorHandle<T>&... tensors) {
  ((most = detail::widest_line_size(tensors.shape, tensors.strides, tensors.buffer.size(), most)), ...);
  return most;
}

}  // namespace kiln
