#pragma once

#include <kiln/library/detail/call.hpp>
#include <kiln/library/detail/device_model.hpp>
#include <kiln/library/detail/sheet.hpp>

#include <span>
#include <vector>

namespace kiln::library::detail {

// One dimension of a job, with its stride in each operand.
struct Dim {
  u64 size = 1;
  std::vector<u64> strides;
};

using Dims = std::vector<Dim>;

// The operands' dimensions, matched with those of `shape` from the last. One that an operand lacks, or has only one
// element along, has the stride 0.
Dims dims_of(const TensorDims& shape, std::span<const Operand> operands);

// The same elements in as few dimensions as will do, by the first operand's rising stride.
Dims merged(Dims dims);

// Removes a dimension. Past the end, it gives one of a single element.
Dim take(Dims& dims, std::size_t index, std::size_t operands);

struct Geometry {
  CubeCount count;
  CubeDim dim;
};

// The host's side of `Extents` and `Stack`.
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

  // x and y follow the first operand's memory.
  static Space over(const TensorDims& shape, std::span<const Operand> operands);

  // x is one axis of the first operand, and y follows its memory.
  static Space along(u32 axis, std::span<const Operand> operands);

  [[nodiscard]] const Dim& x() const { return x_; }
  [[nodiscard]] const Dim& y() const { return y_; }
  [[nodiscard]] u64 depth() const;

  // Whether neighbouring units had better take neighbouring rows of the first operand than share one.
  [[nodiscard]] bool favours_unit_per_row(const DeviceModel& device) const;

  // The widest lines, up to `most`, in which an operand can be read along x or y.
  [[nodiscard]] u32 line_size(std::size_t operand, u64 size_along, u32 most) const;

  // A unit for each element.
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
