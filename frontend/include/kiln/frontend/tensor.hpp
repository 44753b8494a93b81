#pragma once

#include <kiln/frontend/parameter.hpp>
#include <kiln/runtime/tensor_handle.hpp>

#include <vector>

namespace kiln {
namespace detail {

// Returns the extent of dimension `dim`, or zero if `dim` is a traced value that is out of range.
Value extent_along(const std::vector<Extent>& extents, Use dim, ir::Scalar type);

}  // namespace detail

// An `Array` with a shape and strides, both counted in elements. They are run-time values: only the rank is compiled
// into the kernel. The launch argument is a `TensorHandle`.
template <class T>
class Tensor : public Array<T> {
 public:
  template <class Writable>
    requires std::is_same_v<const Writable, T>
  Tensor(const Tensor<Writable>& other) : Array<T>(other), shape_(other.shape_), strides_(other.strides_) {}

  [[nodiscard]] u32 rank() const { return static_cast<u32>(shape_.size()); }

  template <class Size = u32>
  [[nodiscard]] Val<Size> shape(detail::Index dim) const {
    return along<Size>(shape_, dim);
  }

  template <class Size = u32>
  [[nodiscard]] Val<Size> stride(detail::Index dim) const {
    return along<Size>(strides_, dim);
  }

 private:
  friend class KernelBuilder;
  friend ParameterTraits<Tensor>;
  friend Tensor<const T>;

  Tensor(ParameterReader& reader, std::size_t rank) : Array<T>(reader.array<T>()) {
    // An exported package recognises a tensor's extents by these names.
    for (std::size_t dim = 0; dim < rank; ++dim) {
      shape_.push_back(reader.extent(std::string("shape").append(std::to_string(dim))));
      strides_.push_back(reader.extent(std::string("stride").append(std::to_string(dim))));
    }
  }

  template <class Size>
  static Val<Size> along(const std::vector<Extent>& extents, const detail::Index& dim) {
    detail::check_domain<ir::Op::length, Size>();
    return detail::wrap<Size>(detail::extent_along(extents, dim, detail::kScalarOf<Size>));
  }

  std::vector<Extent> shape_;
  std::vector<Extent> strides_;
};

template <class T>
struct ParameterTraits<Tensor<T>> {
  using Argument =
      std::conditional_t<detail::IsLine<T>, TensorLines<detail::LaneOf<T>>, TensorHandle<detail::LaneOf<T>>>;

  static Tensor<T> trace(ParameterReader& reader, const Argument& argument) {
    if constexpr (detail::IsLine<T>) {
      return {reader, argument.tensor.shape.size()};
    } else {
      return {reader, argument.shape.size()};
    }
  }
};

}  // namespace kiln
