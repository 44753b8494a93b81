#pragma once

#include <kiln/frontend/any_layout.hpp>

namespace kiln {

// The launch argument for a `SimpleLayout`. A kernel is compiled for each line size; the length is a run-time value.
struct SimpleLayoutLaunch {
  u64 len = 0;  // In elements.
  u64 line_size = 1;

  // The length is the shape's product, which is 1 for no dimensions.
  static SimpleLayoutLaunch from_shape(const TensorDims& shape, u64 line_size) { return {shape.elements(), line_size}; }

  // Throws an `Error` unless the tensor is dense.
  template <class T>
  static SimpleLayoutLaunch from_handle(const TensorHandle<T>& tensor, u64 line_size) {
    return from_dense(tensor.shape, tensor.strides, line_size);
  }

  void register_with(KernelLauncher& launcher) const;
  [[nodiscard]] LayoutSummary summary() const { return {{len}, line_size}; }
  [[nodiscard]] AnyLayout trace(ParameterReader& reader) const;

 private:
  static SimpleLayoutLaunch from_dense(const TensorDims& shape, const TensorDims& strides, u64 line_size);
};

// The one-dimensional layout of contiguous elements that are stored in an array of lines.
class SimpleLayout {
  // The type in which a position of type X is compared with the length.
  template <class X>
  using Size = std::conditional_t<sizeof(detail::TypeOf<X>) == sizeof(u64), u64, u32>;

 public:
  // Returns the index of the line that holds element `pos`.
  template <detail::Number X>
  [[nodiscard]] auto to_source_pos(const X& pos, detail::SourceLine at = {}) const {
    using T = std::conditional_t<detail::Traced<X>, detail::TypeOf<X>, Size<X>>;
    return Val<T>(pos, at) / detail::Operand<T>(line_size_, at);
  }

  template <detail::Number X>
  [[nodiscard]] Val<bool> is_in_bounds(const X& pos, detail::SourceLine at = {}) const {
    using T = std::conditional_t<std::is_signed_v<detail::TypeOf<X>>, u64, Size<X>>;
    return cast<T>(pos, at) < detail::Operand<T>(shape<T>(at), at);
  }

  // The number of elements.
  template <class T = u32>
  [[nodiscard]] Val<T> shape(detail::SourceLine at = {}) const {
    return len_.get<T>(at);
  }

  [[nodiscard]] u32 line_size() const { return line_size_; }

 private:
  friend ParameterTraits<SimpleLayout>;

  SimpleLayout(Extent len, u32 line_size) : len_(len), line_size_(line_size) {}

  Extent len_;
  u32 line_size_;
};

template <>
struct ParameterTraits<SimpleLayout> {
  using Argument = SimpleLayoutLaunch;
  static SimpleLayout trace(ParameterReader& reader, const Argument& argument) {
    return {reader.extent(), static_cast<u32>(argument.line_size)};
  }
};

}  // namespace kiln
