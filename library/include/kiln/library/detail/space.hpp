#pragma once

#include <kiln/library/detail/call.hpp>
#include <kiln/library/detail/device_model.hpp>
#include <kiln/library/detail/sheet.hpp>

#include <span>
#include <vector>

namespace kiln::library::detail {

// One dimension of an iteration space, with its stride in each operand.
struct Dim {
  u64 size = 1;
  std::vector<u64> strides;
};

using Dims = std::vector<Dim>;

// Returns a `Dim` for each dimension of `shape`. The operands' dimensions are aligned with it from the last, as in
// NumPy's broadcasting. An operand that lacks a dimension, or has size 1 along it, gets the stride 0.
Dims dims_of(const TensorDims& shape, std::span<const Operand> operands);

// Sorts dimensions by the first operand's stride, drops those of size 1, and merges neighbours that are contiguous in
// every operand. For example, dense operands of shape [2, 3, 4] end with one dimension of size 24.
Dims merged(Dims dims);

// Removes and returns the dimension at `index`. If there is none, it returns a dimension of size 1.
Dim take(Dims& dims, std::size_t index, std::size_t operands);

struct Geometry {
  CubeCount count;
  CubeDim dim;
};

// The iteration space of a call: its dimensions, arranged as x, y and a batch, with each operand's strides. It builds
// the launch arguments for `Extents` and `Stack`.
class Space {
 public:
  struct ExtentsArgument {
    u64 width;
    u64 height;
    u64 depth;
    std::vector<u64> batch_sizes;
  };

  struct StrideArgument {
    StrideKind kind;
    u64 value;
  };

  template <class Data>
  struct StackArgument {
    Data data;
    StrideArgument along_x;
    StrideArgument along_y;
    std::vector<u64> batch_strides;
  };

  Space(Dim x, Dim y, Dims batch);

  // Returns the space for an element-wise function. x and y are the dimensions in which the first operand has its
  // smallest strides.
  static Space over(const TensorDims& shape, std::span<const Operand> operands);

  // Returns the space for work on rows. x is the given axis, and y is the remaining dimension in which the first
  // operand has its smallest stride.
  static Space along(u32 axis, std::span<const Operand> operands);

  [[nodiscard]] const Dim& x() const { return x_; }
  [[nodiscard]] const Dim& y() const { return y_; }
  [[nodiscard]] u64 depth() const;

  // Returns true if each unit should take a row of its own, instead of sharing one: that is, if rows are shorter than a
  // plane, or if there are enough of them and neighbouring rows lie closer in memory than a row's elements do.
  [[nodiscard]] bool favours_unit_per_row(const DeviceModel& device) const;

  // The widest lines, up to `most`, in which an operand can be read along x or y.
  [[nodiscard]] u32 line_size(std::size_t operand, u64 size_along, u32 most) const;

  // Returns a grid with one unit for each element.
  [[nodiscard]] Geometry cover(const DeviceModel& device) const;

  [[nodiscard]] ExtentsArgument extents() const;

  template <class Data>
  [[nodiscard]] StackArgument<Data> stack(std::size_t operand, Data data) const {
    return {std::move(data), stride(x_, operand), stride(y_, operand), batch_strides(operand)};
  }

 private:
  static StrideArgument stride(const Dim& dim, std::size_t operand);
  [[nodiscard]] std::vector<u64> batch_strides(std::size_t operand) const;

  Dim x_;
  Dim y_;
  Dims batch_;  // Never empty.
};

}  // namespace kiln::library::detail
