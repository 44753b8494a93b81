#include <kiln/library/detail/reduce_plan.hpp>

#include <algorithm>
#include <numeric>

namespace kiln::library::detail {
namespace {

// Each distinct tile compiles another kernel, so only a few sizes are offered.
constexpr u32 kFewItems = 4;
constexpr u32 kManyItems = 16;
constexpr u32 kCpuItems = 32;

}  // namespace

ReduceTile choose_reduce_tile(const DeviceModel& device, const Operand& in, u32 axis, bool in_order) {
  const Space space = Space::along(axis, {&in, 1});
  const u64 length = space.x().size;
  if (space.favours_unit_per_row(device)) return {1, length <= kFewItems ? kFewItems : kManyItems, true};
  for (const u32 items : {kFewItems, kManyItems}) {
    if (length <= device.plane * items) return {device.plane, items, in_order};
  }
  if (device.is_cpu) return {device.plane, kCpuItems, in_order};
  return {device.cube, length <= device.cube * kFewItems ? kFewItems : kManyItems, in_order};
}

Geometry reduce_geometry(const DeviceModel& device, const Space& space, const ReduceTile& tile) {
  const u64 tiles = parts_in(space.x().size, tile.size());
  if (tile.units > 1) return {{tiles, space.y().size, space.depth()}, {tile.units}};
  const u32 rows = space.y().size <= 2 * device.plane ? device.plane : device.cube;
  return {{parts_in(space.y().size, rows), tiles, space.depth()}, {rows}};
}

Operand partial_results(const Operand& in, u32 axis, const ReduceTile& tile) {
  std::vector<u64> shape(in.shape.begin(), in.shape.end());
  shape[axis] = parts_in(shape[axis], tile.size());
  std::vector<std::size_t> order(shape.size());
  std::iota(order.begin(), order.end(), 0);
  // A stride of 0 wraps, and sorts last.
  std::ranges::stable_sort(order, {}, [&](std::size_t dim) { return in.strides[dim] - 1; });
  std::vector<u64> strides(shape.size());
  u64 size = 1;
  for (const std::size_t dim : order) strides[dim] = std::exchange(size, size * shape[dim]);
  return {.shape = shape, .strides = strides, .buffer_size = size};
}

Operand reduced_output(const Call& call, u32 axis) {
  Operand out = call.output();
  const TensorDims& whole = call.inputs()[0].shape;
  std::vector<u64> shape(whole.begin(), whole.end());
  shape[axis] = 1;
  if (out.shape == TensorDims(shape)) return out;
  std::vector<u64> without = shape;
  without.erase(without.begin() + axis);
  call.check_output_shape(without);
  std::vector<u64> strides(out.strides.begin(), out.strides.end());
  strides.insert(strides.begin() + axis, 0);
  out.shape = shape;
  out.strides = strides;
  return out;
}

}  // namespace kiln::library::detail
