#pragma once

#include <kiln/frontend/layout.hpp>

// More launch arguments for an `AnyLayout` or a `View`. The strided and tiled layouts place elements in memory, and the
// others wrap any inner layout. Sizes, strides and offsets count elements. They are run-time values unless a comment
// says that the kernel is specialised for them, in which case each distinct value compiles another kernel. Lines run
// along the last dimension, and a launch whose layout would split a line is refused.
namespace kiln {

// A layout with a stride for each dimension, dense and row-major by default. The kernel is specialised for which
// dimension has stride 1.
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

// A layout that stores whole tiles in row-major order, with each tile's elements in row-major order too. The kernel is
// specialised for the tile's shape.
struct TiledLayoutLaunch {
  TensorDims shape;
  TensorDims tile;
  u64 line_size = 1;

  // Returns how many elements a buffer needs, including the padding of the tiles at the edges.
  [[nodiscard]] u64 elements() const;

  void register_with(KernelLauncher& launcher) const;
  [[nodiscard]] LayoutSummary summary() const { return {shape, line_size}; }
  [[nodiscard]] AnyLayout trace(ParameterReader& reader) const;
};

namespace detail {

// The non-template parts of the wrappers below. Each `register_` function refuses arguments that do not fit the inner
// layout.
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

// A layout whose dimension i is dimension `axes[i]` of the inner layout. The kernel is specialised for the axes.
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

// A layout for the box of size `shape` that starts at `offset` in the inner layout.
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

// Broadcasts the inner layout to `shape` as NumPy does: dimensions are added in front, and those of size 1 repeat. The
// kernel is specialised for which dimensions repeat.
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

// A one-dimensional layout that numbers the inner layout's elements in row-major order. It recovers the inner
// coordinates by multiplying with reciprocals, not by dividing.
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

// Returns the largest line size that suits all of the tensors: a power of two that is no greater than `most`.
template <class... T>
u64 widest_line_size(u64 most, const TensorHandle<T>&... tensors) {
  ((most = detail::widest_line_size(tensors.shape, tensors.strides, tensors.buffer.size(), most)), ...);
  return most;
}

}  // namespace kiln
