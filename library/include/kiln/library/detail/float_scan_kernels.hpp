#pragma once

#include <kiln/library/detail/float_sums.hpp>
#include <kiln/library/detail/scan_kernels.hpp>

// The two passes of a prefix sum of floats. A sequential loop has two properties that a parallel scan can lose, because
// float addition is not associative. These kernels keep both:
//
// - If no element is negative, the results never decrease. Within a tile, each result is computed as `earlier + later`,
//   where `earlier` is itself the result just before the elements that `later` covers. Between tiles the sums are
//   grouped differently, so a tile's results are capped at the value that the next tile starts from.
// - A result overflows only if the true sum up to that element, or an earlier one, does. A partial sum from the middle
//   of the input can overflow by itself, and its elements are then added again one at a time.
namespace kiln::library::detail {

// A tile's total can be twice the largest float even though every result is finite. Each tile therefore has two slots,
// and such a total is stored as two halves.
inline constexpr u32 kFloatTotalsPerTile = 2;

// Sklansky's scan: in blocks of 2, 4, 8 and so on, the upper half adds the last result of the lower half.
template <class W>
Val<W> rising_plane_sum(const Val<W>& value) {
  return double_up(value, [](const Val<W>& own, u32 half) {
    const Val<W> lower = plane_shuffle(own, (unit_pos_plane() | ((2 * half) - 1)) - half);
    return select((unit_pos_plane() & half) != 0, lower, -0.0) + own;  // A CPU does that select in its shuffle.
  });
}

// The first pass: computes each tile's total, and whether it has a negative element. A cube is one plane, and handles
// one full tile.
template <class In, class W>
void total_float_tiles(Comptime<ScanTile> tile, Array<const In> in, Array<W> totals, Array<u32> has_negatives) {
  const Val<u32> begin = cube_pos() * tile->size();
  Var<W> own = -0.0;
  Var<W> least = 0;
  for_each_trip(*tile, tile->size(), [&](Val<u32> done) {
    Var<W> part = -0.0;
    for (u32 row = 0; row < tile->rows_at_once; ++row) {
      const Val<W> value = cast<W>(in[begin + done + (row * tile->plane) + unit_pos()]);
      part += value;
      least = select(least < value, least, value);
    }
    own += part;
  });
  const Val<W> total = reduce_plane(Val<W>(own), tile->plane, std::plus<>{});
  const Val<bool> has_negative = plane_any(least < 0);
  if_(unit_pos() == 0, [&] {
    const auto store = [&](Val<W> first, Val<W> second) {
      totals[cube_pos() * kFloatTotalsPerTile] = first;
      totals[(cube_pos() * kFloatTotalsPerTile) + 1] = second;
    };
    has_negatives[cube_pos()] = cast<u32>(has_negative);
    if_(is_finite(total), [&] { store(total, -0.0); }).else_([&] {
      const auto scaled = [&](Val<u32> i) { return cast<W>(in[i]) * kSumScale<W>; };
      const Val<W> half = sum_one_by_one<W>(begin, begin + tile->size(), scaled) * (W{0.5} / kSumScale<W>);
      store(half, half);
    });
  });
}

// Computes the prefix sums of a tile. Each call of `add` takes the next few rows, each as wide as the plane.
template <class W>
class RunningSum {
 public:
  RunningSum(u32 plane, Val<W> before_tile) : plane_(plane), before_(before_tile) {}

  [[nodiscard]] Val<W> so_far() const { return before_ + since_; }

  std::vector<Var<W>> add(const std::vector<Val<W>>& rows) {
    const Val<W> start = so_far();
    std::vector<Var<W>> results;
    results.reserve(rows.size());
    // The sum of the earlier calls is added last, so that most of the work does not depend on the previous iteration.
    Var<W> in_trip = -0.0;
    Var<W> zero_if_finite = 0;
    for (const Val<W>& row : rows) {
      const Val<W> scanned = in_trip + rising_plane_sum(row);
      zero_if_finite += results.emplace_back(before_ + (since_ + scanned)) * 0;
      in_trip = plane_broadcast(scanned, plane_ - 1);
    }
    since_ += in_trip;
    if_(plane_any(is_nan(zero_if_finite)), [&] {
      // Some result is not finite. The rows are added again in order if the sum was finite before them, or if an
      // infinite sum has turned into NaN, since either may be due to the grouping alone.
      Var<bool> has_nan = false;
      for (const Var<W>& result : results) has_nan |= is_nan(result);
      if_(is_finite(start) | (plane_any(has_nan) & !is_nan(start)), [&] { add_in_order(start, rows, results); });
    });
    return results;
  }

 private:
  void add_in_order(Val<W> start, const std::vector<Val<W>>& rows, std::vector<Var<W>>& results) {
    before_ = start;
    since_ = -0.0;
    for (std::size_t row = 0; row < rows.size(); ++row) {
      for (const Val<u32> lane : range(plane_).unroll(1)) {
        before_ += plane_broadcast(rows[row], lane);
        results[row] = select(unit_pos() == lane, before_, results[row]);
      }
    }
  }

  u32 plane_;
  Var<W> before_;
  Var<W> since_ = -0.0;  // Kept separate, so that a large `before_` is not rounded again in every iteration.
};

// The second pass: writes each tile's results. A cube is one plane. `totals` has already been scanned, and neither it
// nor `has_negatives` has an entry for the last tile. With an initial value, the scan is exclusive.
template <class In, class W, class Out>
void scan_float_tiles(Comptime<ScanTile> tile, Array<const In> in, Array<Out> out, Array<const W> totals,
                      Array<const u32> has_negatives, Val<u32> first_tile, std::optional<Val<W>> initial) {
  const Val<u32> number = first_tile + cube_pos();
  const Val<W> start = initial.value_or(Val<W>(-0.0));
  const auto before_tile = [&](Val<u32> later) { return start + totals[(later * kFloatTotalsPerTile) - 1]; };
  const Val<W> ceiling = if_else(
      number < has_negatives.len() && has_negatives[number] == 0, [&] { return before_tile(number + 1); },
      [] { return std::numeric_limits<W>::infinity(); });
  RunningSum<W> sum(tile->plane, if_else(number > 0, [&] { return before_tile(number); }, [&] { return start; }));

  for_each_trip_of_scan<W>(*tile, number, in, out, [&](const std::vector<Val<W>>& rows, const auto& store) {
    Var<W> before_row = sum.so_far();
    const std::vector<Var<W>> results = sum.add(rows);
    for (u32 row = 0; row < results.size(); ++row) {
      const Val<W> inclusive = results[row];
      const Val<W> result = initial ? select(unit_pos() > 0, plane_shuffle_up(inclusive, 1), before_row) : inclusive;
      store(row, select(ceiling < result, ceiling, result));
      if (initial) before_row = plane_broadcast(inclusive, tile->plane - 1);
    }
  });
}

}  // namespace kiln::library::detail
