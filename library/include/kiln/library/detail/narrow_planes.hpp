#pragma once

#include <kiln/library/detail/cells.hpp>
#include <kiln/library/detail/device_model.hpp>
#include <kiln/library/detail/plane.hpp>

#include <bit>

// Reductions and scans of a cube that has many narrow planes. A CPU runs the planes one after another, so it pays for
// each plane that takes part in a step. These algorithms therefore leave out the planes that have nothing to combine.
namespace kiln::library::detail {

inline constexpr u32 kWidePlane = 32;

// These two fold to constants when the kernel is compiled. In a cube of a few planes, the barriers of
// `scan_totals` cost more than they save.
inline Val<bool> suits_rows() { return (plane_dim() < kWidePlane) & (plane_dim() < cube_dim()); }

inline Val<bool> suits_totals() {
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

// The unit of each plane for which `gives` holds has the plane's total. This returns the first of a run of cells, in
// which cell p has the totals of planes 0 to p, combined in order. The distance doubles at each step, and the steps
// alternate between two runs. No plane operation is under a branch, which Intel's OpenCL runtime might have to refuse.
template <class S, class Op>
Val<u32> scan_totals(const Cells<S>& cells, const S& total, Val<bool> gives, const Op& op) {
  const Val<u32> planes = parts_in(cube_dim(), plane_dim());
  Var<u32> run = planes;  // The cells before the first run keep an idle unit's index from wrapping.
  if_(gives, [&] { cells.write(run + plane_pos(), total); });
  sync_cube();
  for (u32 distance = 1; distance < parts_in(cube_units(), kNarrowestPlane); distance *= 2) {
    if_(distance < planes, [&] {
      const Val<u32> from = run;
      run = (3 * planes) - from;
      if_(unit_pos() < planes, [&] {
        const S own = cells.read(from + unit_pos());
        const auto combined = [&] { return S(op(cells.read(from - distance + unit_pos()), own)); };
        cells.write(run + unit_pos(), if_else(unit_pos() >= distance, combined, [&] { return own; }));
      });
      sync_cube();
    });
  }
  return run;
}

// Reduces in order, and gives every unit the result.
template <class S, class Op>
S reduce_by_totals(const Cells<S>& cells, const S& value, const Op& op) {
  const Val<u32> run = scan_totals(cells, reduce_plane(value, cube_dim(), op), unit_pos_plane() == 0, op);
  const S total = cells.read(run + parts_in(cube_dim(), plane_dim()) - 1);
  sync_cube();
  return total;
}

template <class S, class Op>
Scanned<S> scan_by_totals(const Cells<S>& cells, const S& value, const Op& op) {
  const S part = scan_plane(value, op);
  const Val<bool> ends_partial_plane = (cube_dim() % plane_dim() != 0) & (unit_pos() == cube_dim() - 1);
  const Val<u32> run = scan_totals(cells, part, (unit_pos_plane() == plane_dim() - 1) | ends_partial_plane, op);
  const S before = cells.read(run + kiln::max(plane_pos(), 1U) - 1);
  const S inclusive = select(plane_pos() > 0, S(op(before, part)), part);
  sync_cube();
  return {inclusive, before};
}

}  // namespace kiln::library::detail
