#pragma once

#include <kiln/kiln.hpp>

#include <vector>

// The library's kernels see a tensor of any rank as a `Stack` of two-dimensional `Sheet`s. A kernel works along x and y
// within a sheet, and z numbers the sheets, which covers all other dimensions. On the host, `Space` builds the
// arguments.
namespace kiln::library::detail {

using Batch = std::vector<Val<u32>>;  // The coordinates of one sheet.

struct Extents {
  Val<u32> width;
  Val<u32> height;
  Val<u32> depth;
  std::vector<Divisor<u32>> batch_sizes;  // The sizes of the dimensions that z covers, except the outermost.

  [[nodiscard]] Batch batch(Val<u32> z) const {
    Batch coordinates;
    Var<u32> rest = z;
    for (const Divisor<u32>& size : batch_sizes) {
      coordinates.push_back(rest % size);
      rest = rest / size;
    }
    coordinates.emplace_back(rest);
    return coordinates;
  }
};

// A kernel is specialised for strides of 0 and 1, so that a plane's access can be a single load or one vector move.
enum class StrideKind { zero, one, other };

struct Stride {
  Comptime<StrideKind> kind;
  Val<u32> value;

  [[nodiscard]] Val<u32> times(Val<u32> position) const {
    return *kind == StrideKind::other ? position * value : position * static_cast<u32>(*kind);
  }
};

template <class T>
struct Sheet {
  Array<T> data;
  Val<u32> origin;
  Stride along_x;
  Stride along_y;

  auto operator()(Val<u32> x, Val<u32> y) const {
    return data[(origin + along_y.times(y) + along_x.times(x)) / data.line_size()];
  }
};

template <class T>
struct Stack {
  Array<T> data;
  Stride along_x;
  Stride along_y;
  std::vector<Val<u32>> batch_strides;

  Sheet<T> operator[](const Batch& batch) const {
    Var<u32> origin = 0;
    for (std::size_t dim = 0; dim < batch.size(); ++dim) origin += batch[dim] * batch_strides[dim];
    return {data, origin, along_x, along_y};
  }
};

// An input of an element-wise function is a tensor or one number.
template <class T>
Val<T> element_of(const Stack<const T>& input, const Batch& batch, Val<u32> x, Val<u32> y) {
  return input[batch](x, y);
}

template <class T>
Val<T> element_of(const Val<T>& input, const Batch& /*batch*/, Val<u32> /*x*/, Val<u32> /*y*/) {
  return input;
}

}  // namespace kiln::library::detail
