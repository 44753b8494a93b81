#include <kiln/library/detail/space.hpp>

#include <algorithm>
#include <bit>

namespace kiln::library::detail {
namespace {

bool continues(const Dim& inner, const Dim& outer) {
  return std::ranges::equal(inner.strides, outer.strides,
                            [&](u64 step, u64 next) { return step * inner.size == next; });
}

// Chooses one side of the cube. Each distinct `CubeDim` compiles another kernel, so only a few sizes are offered.
u32 side_for(u64 size, u32 room) {
  constexpr u32 kShort = 4;
  constexpr u32 kMiddling = 32;
  return std::min(room, size <= 2 * kShort ? kShort : size <= 4 * kMiddling ? kMiddling : room);
}

}  // namespace

Dims dims_of(const TensorDims& shape, std::span<const Operand> operands) {
  Dims dims;
  for (std::size_t index = 0; index < shape.size(); ++index) {
    Dim& dim = dims.emplace_back(Dim{shape[index]});
    const std::size_t back = shape.size() - index;
    for (const Operand& operand : operands) {
      const std::size_t rank = operand.shape.size();
      dim.strides.push_back(back > rank || operand.shape[rank - back] == 1 ? 0 : operand.strides[rank - back]);
    }
  }
  return dims;
}

Dims merged(Dims dims) {
  std::erase_if(dims, [](const Dim& dim) { return dim.size == 1; });
  std::ranges::stable_sort(dims, {}, [](const Dim& dim) { return dim.strides[0] - 1; });  // 0 wraps, and comes last.
  Dims fewer;
  for (Dim& dim : dims) {
    if (!fewer.empty() && continues(fewer.back(), dim)) {
      fewer.back().size *= dim.size;
    } else {
      fewer.push_back(std::move(dim));
    }
  }
  return fewer;
}

Dim take(Dims& dims, std::size_t index, std::size_t operands) {
  if (index >= dims.size()) return {1, std::vector<u64>(operands)};
  Dim taken = std::move(dims[index]);
  dims.erase(dims.begin() + static_cast<std::ptrdiff_t>(index));
  return taken;
}

Space::Space(Dim x, Dim y, Dims batch) : x_(std::move(x)), y_(std::move(y)), batch_(merged(std::move(batch))) {
  if (batch_.empty()) batch_.push_back({1, std::vector<u64>(x_.strides.size())});
}

Space Space::over(const TensorDims& shape, std::span<const Operand> operands) {
  Dims dims = merged(dims_of(shape, operands));
  Dim x = take(dims, 0, operands.size());
  Dim y = take(dims, 0, operands.size());
  return {std::move(x), std::move(y), std::move(dims)};
}

Space Space::along(u32 axis, std::span<const Operand> operands) {
  Dims dims = dims_of(operands.front().shape, operands);
  Dim x = take(dims, axis, operands.size());
  dims = merged(std::move(dims));
  Dim y = take(dims, 0, operands.size());
  return {std::move(x), std::move(y), std::move(dims)};
}

u64 Space::depth() const {
  u64 sheets = 1;
  for (const Dim& dim : batch_) sheets *= dim.size;
  return sheets;
}

bool Space::favours_unit_per_row(const DeviceModel& device) const {
  return x_.size < device.plane || (y_.strides[0] < x_.strides[0] && 2 * y_.size >= device.plane);
}

u32 Space::line_size(std::size_t operand, u64 size_along, u32 most) const {
  const auto [along, across] = std::minmax({x_.strides[operand] - 1, y_.strides[operand] - 1});
  if (along != 0) return 1;
  u64 multiples = most | size_along | (across + 1);
  for (const Dim& dim : batch_) multiples |= dim.strides[operand];
  return u32{1} << std::countr_zero(multiples);
}

Geometry Space::cover(const DeviceModel& device) const {
  const u32 x = side_for(x_.size, device.cube);
  const u32 y = depth() == 1 && y_.size > 1 ? device.cube / x : y_.size == 1 ? 1 : side_for(y_.size, device.cube / x);
  const u32 z = depth() == 1 ? 1 : device.cube / (x * y);
  return {{parts_in(x_.size, x), parts_in(y_.size, y), parts_in(depth(), z)}, {x, y, z}};
}

Space::ExtentsArgument Space::extents() const {
  ExtentsArgument extents{x_.size, y_.size, depth()};
  for (const Dim& dim : std::span(batch_).first(batch_.size() - 1)) extents.batch_sizes.push_back(dim.size);
  return extents;
}

Space::StrideArgument Space::stride(const Dim& dim, std::size_t operand) {
  const u64 value = dim.strides[operand];
  return {value == 0 ? StrideKind::zero : value == 1 ? StrideKind::one : StrideKind::other, value};
}

std::vector<u64> Space::batch_strides(std::size_t operand) const {
  std::vector<u64> strides;
  for (const Dim& dim : batch_) strides.push_back(dim.strides[operand]);
  return strides;
}

}  // namespace kiln::library::detail
