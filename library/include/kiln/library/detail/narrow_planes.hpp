#pragma once

#include <kiln/library/detail/cells.hpp>
#include <kiln/library/detail/device_model.hpp>
#include <kiln/library/detail/plane.hpp>

#include <bit>

// Reductions and scans of a cube that has many narrow planes. A CPU runs the planes one after another, so it pays for
// each plane that takes part in a step. These algorithms therefore leave out the planes that have nothing to combine.
namespace kiln::library::detail {

inline constexpr u32 kWidePlane = 32;

// These two fold to constants when the kernel is compiled. Levels cost more than they save in a cube of a few planes.
inline Val<bool> suits_rows() { return (plane_dim() < kWidePlane) & (plane_dim() < cube_dim()); }

inline Val<bool> suits_levels() {
  constexpr u32 kFewPlanes = 4;
  return (plane_dim() >= kNarrowestPlane) & (plane_dim() < kWidePlane) & (kFewPlanes * plane_dim() < cube_dim());
}

// Combines cells `lane + first`, `lane + first + stride` and so on below `end`, pairwise and out of order. `lane` is
// less than `lanes`, and the first of those cells must exist.
template <class S, class Op>
S combine_column(const Cells<S>& cells, const Op& op, Val<u32> lane, u32 lanes, u32 first, u32 stride, u32 end) {
  const u32 second = first + stride;
  if (second >= end) return cells.read(lane + first);
  const S left = combine_column(cells, op, lane, lanes, first, 2 * stride, end);
  const auto both = [&] { return S(op(left, combine_column(cells, op, lane, lanes, second, 2 * stride, end))); };
  if (second + lanes <= end) return both();
  return if_else(lane < end - second, both, [&] { return left; });
}

// Reduces with an operator that commutes, and gives every unit the result. Each step sees the cells as a few rows, and
// combines them into the first row. A CPU does that with whole vectors, and skips the planes past the row's end. It
// combines the last row once for the whole cube.
template <class S, class Op>
S reduce_by_rows(const Cells<S>& cells, const S& value, const Op& op) {
  constexpr u32 kLastRow = 4;
  constexpr u32 kFewCells = 32;  // Four rows of these would fill only part of a vector each, so there are two.
  cells.write(unit_pos(), value);
  sync_cube();
  u32 end = cube_units();
  while (end > kLastRow) {
    const u32 row = std::bit_ceil(end) / (end > kFewCells ? 4 : 2);
    if_(unit_pos() < row, [&] { cells.write(unit_pos(), combine_column(cells, op, unit_pos(), row, 0, row, end)); });
    sync_cube();
    end = row;
  }
  const S total = combine_column(cells, op, 0, 1, 0, 1, end);
  sync_cube();
  return total;
}

// A run of cells that holds the totals of the planes of the level below. The lowest level is the units' own values,
// which are in no cell. With 100 units in planes of 8, the levels above it are cells 0 to 12, cells 13 and 14, and
// cell 15.
struct Level {
  Val<u32> first;
  Val<u32> count;
  u64 bound;  // A host upper bound on `count`, which ends the recursion during tracing.

  static Level of_planes() { return {0, parts_in(cube_dim(), plane_dim()), parts_in(cube_units(), kNarrowestPlane)}; }

  [[nodiscard]] Level above() const {
    return {first + count, parts_in(count, plane_dim()), parts_in(bound, kNarrowestPlane)};
  }

  // Gives each unit its own cell, and the units past the end the first one. A clamped index would make this a gather.
  template <class S>
  [[nodiscard]] S read(const Cells<S>& cells) const {
    return if_else(
        unit_pos() < count, [&] { return cells.read(first + unit_pos()); }, [&] { return cells.read(first); });
  }
};

template <class S, class Op>
S reduce_level(const Cells<S>& cells, const Level& level, const Op& op) {
  const auto only_cell = [&] { return cells.read(level.first); };
  if (level.bound == 1) return only_cell();
  const auto through_level_above = [&] {
    const Level above = level.above();
    if_(plane_pos() < above.count, [&] {
      const S part = reduce_plane(level.read(cells), level.count, op);
      if_(unit_pos_plane() == 0, [&] { cells.write(above.first + plane_pos(), part); });
    });
    sync_cube();
    return reduce_level(cells, above, op);
  };
  return if_else(level.count > 1, through_level_above, only_cell);
}

// Reduces in order, and gives every unit the result.
template <class S, class Op>
S reduce_by_levels(const Cells<S>& cells, const S& value, const Op& op) {
  const S part = reduce_plane(value, cube_dim(), op);
  if_(unit_pos_plane() == 0, [&] { cells.write(plane_pos(), part); });
  sync_cube();
  const S total = reduce_level(cells, Level::of_planes(), op);
  sync_cube();
  return total;
}

// Whether this is the last unit of its plane among the cube's first `count` units.
inline Val<bool> ends_plane(Val<u32> count) {
  const Val<bool> is_last_lane = unit_pos_plane() == plane_dim() - 1;
  return if_else(
      count % plane_dim() == 0, [&] { return is_last_lane; },
      [&] { return (is_last_lane & (unit_pos() < count)) | (unit_pos() == count - 1); });
}

// Replaces a level's cells by their inclusive scan.
template <class S, class Op>
void scan_level(const Cells<S>& cells, const Level& level, const Op& op) {
  const Level above = level.above();
  const Val<u32> own = level.first + unit_pos();
  if_(plane_pos() < above.count, [&] {
    const S part = scan_plane(level.read(cells), op);
    if_(unit_pos() < level.count, [&] { cells.write(own, part); });
    if_((above.count > 1) & ends_plane(level.count), [&] { cells.write(above.first + plane_pos(), part); });
  });
  sync_cube();
  if (above.bound == 1) return;
  if_(above.count > 1, [&] {
    scan_level(cells, above, op);
    if_(unit_pos() < level.count, [&] {
      if_(plane_pos() > 0,
          [&] { cells.write(own, S(op(cells.read(above.first + plane_pos() - 1), cells.read(own)))); });
    });
    sync_cube();
  });
}

template <class S, class Op>
Scanned<S> scan_by_levels(const Cells<S>& cells, const S& value, const Op& op) {
  const S part = scan_plane(value, op);
  if_(ends_plane(cube_dim()), [&] { cells.write(plane_pos(), part); });
  sync_cube();
  scan_level(cells, Level::of_planes(), op);
  const S before = cells.read(kiln::max(plane_pos(), 1U) - 1);
  const S inclusive = select(plane_pos() > 0, S(op(before, part)), part);
  sync_cube();
  return {inclusive, before};
}

}  // namespace kiln::library::detail
