#pragma once

#include <kiln/frontend/value.hpp>

// A unit's position in the launch. A launch is a grid of cubes (CUDA's blocks), and each cube is a box of units (CUDA's
// threads). A position without an axis is linearised with x varying fastest. Each function returns a u32 unless it is
// called as `absolute_pos<u64>()`, and a launch in which a u32 result would overflow is refused.
namespace kiln {
namespace detail {

template <class T, ir::Op kOp>
Val<T> position(ir::Axis axis, SourceLine at) {
  check_domain<kOp, T>();
  return wrap<T>(position(kOp, axis, kScalarOf<T>, at));
}

}  // namespace detail

// The position of this unit in the whole grid.
template <class T = u32>
Val<T> absolute_pos(detail::SourceLine at = {}) {
  return detail::position<T, ir::Op::absolute_pos>(ir::Axis::linear, at);
}
template <class T = u32>
Val<T> absolute_pos_x(detail::SourceLine at = {}) {
  return detail::position<T, ir::Op::absolute_pos>(ir::Axis::x, at);
}
template <class T = u32>
Val<T> absolute_pos_y(detail::SourceLine at = {}) {
  return detail::position<T, ir::Op::absolute_pos>(ir::Axis::y, at);
}
template <class T = u32>
Val<T> absolute_pos_z(detail::SourceLine at = {}) {
  return detail::position<T, ir::Op::absolute_pos>(ir::Axis::z, at);
}

// The position of this unit in its cube.
template <class T = u32>
Val<T> unit_pos(detail::SourceLine at = {}) {
  return detail::position<T, ir::Op::unit_pos>(ir::Axis::linear, at);
}
template <class T = u32>
Val<T> unit_pos_x(detail::SourceLine at = {}) {
  return detail::position<T, ir::Op::unit_pos>(ir::Axis::x, at);
}
template <class T = u32>
Val<T> unit_pos_y(detail::SourceLine at = {}) {
  return detail::position<T, ir::Op::unit_pos>(ir::Axis::y, at);
}
template <class T = u32>
Val<T> unit_pos_z(detail::SourceLine at = {}) {
  return detail::position<T, ir::Op::unit_pos>(ir::Axis::z, at);
}

// The position of this unit's cube in the grid.
template <class T = u32>
Val<T> cube_pos(detail::SourceLine at = {}) {
  return detail::position<T, ir::Op::cube_pos>(ir::Axis::linear, at);
}
template <class T = u32>
Val<T> cube_pos_x(detail::SourceLine at = {}) {
  return detail::position<T, ir::Op::cube_pos>(ir::Axis::x, at);
}
template <class T = u32>
Val<T> cube_pos_y(detail::SourceLine at = {}) {
  return detail::position<T, ir::Op::cube_pos>(ir::Axis::y, at);
}
template <class T = u32>
Val<T> cube_pos_z(detail::SourceLine at = {}) {
  return detail::position<T, ir::Op::cube_pos>(ir::Axis::z, at);
}

// The number of units in a cube.
template <class T = u32>
Val<T> cube_dim(detail::SourceLine at = {}) {
  return detail::position<T, ir::Op::cube_dim>(ir::Axis::linear, at);
}
template <class T = u32>
Val<T> cube_dim_x(detail::SourceLine at = {}) {
  return detail::position<T, ir::Op::cube_dim>(ir::Axis::x, at);
}
template <class T = u32>
Val<T> cube_dim_y(detail::SourceLine at = {}) {
  return detail::position<T, ir::Op::cube_dim>(ir::Axis::y, at);
}
template <class T = u32>
Val<T> cube_dim_z(detail::SourceLine at = {}) {
  return detail::position<T, ir::Op::cube_dim>(ir::Axis::z, at);
}

// Returns the cube's dimensions as host numbers, which can size a `Shared` array. They are known during tracing because
// a kernel is traced separately for each `CubeDim`.
inline CubeDim comptime_cube_dim(detail::SourceLine at = {}) { return detail::traced_cube_dim(at); }

// The number of cubes in the grid.
template <class T = u32>
Val<T> cube_count(detail::SourceLine at = {}) {
  return detail::position<T, ir::Op::cube_count>(ir::Axis::linear, at);
}
template <class T = u32>
Val<T> cube_count_x(detail::SourceLine at = {}) {
  return detail::position<T, ir::Op::cube_count>(ir::Axis::x, at);
}
template <class T = u32>
Val<T> cube_count_y(detail::SourceLine at = {}) {
  return detail::position<T, ir::Op::cube_count>(ir::Axis::y, at);
}
template <class T = u32>
Val<T> cube_count_z(detail::SourceLine at = {}) {
  return detail::position<T, ir::Op::cube_count>(ir::Axis::z, at);
}

// A plane (CUDA's warp) is a run of `plane_dim()` units with consecutive `unit_pos()`. A cube's last plane may be
// partial. `plane_pos()` is the position of this plane in its cube, and `unit_pos_plane()` that of this unit in its
// plane.
inline Val<u32> plane_dim(detail::SourceLine at = {}) { return detail::operate<ir::Op::plane_dim, u32>({}, at); }
inline Val<u32> plane_pos(detail::SourceLine at = {}) { return detail::operate<ir::Op::plane_pos, u32>({}, at); }
inline Val<u32> unit_pos_plane(detail::SourceLine at = {}) {
  return detail::operate<ir::Op::unit_pos_plane, u32>({}, at);
}

}  // namespace kiln
