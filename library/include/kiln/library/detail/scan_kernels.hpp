#pragma once

#include <kiln/library/detail/device_model.hpp>
#include <kiln/library/detail/plane.hpp>
#include <kiln/library/operators.hpp>

// The two-pass scan, also known as reduce-then-scan. The first pass reduces each tile to a total. Those totals are
// scanned, and the second pass then scans each tile, starting from the total of the tiles before it. No cube waits for
// another, and floats are always added in the same order.
namespace kiln::library::detail {

struct ScanTile {
  u32 plane;
  u32 rows;          // The tile's rows, each of `plane` elements.
  u32 rows_at_once;  // How many rows one iteration loads.

  [[nodiscard]] u32 size() const { return plane * rows; }
  [[nodiscard]] u32 trip() const { return plane * rows_at_once; }
  friend bool operator==(const ScanTile&, const ScanTile&) = default;
};

// A CPU is faster with long tiles. Floats get shorter ones, since a tile is summed in sequence and its error grows.
inline ScanTile scan_tile(const DeviceModel& device, bool is_exact = true) {
  return device.is_cpu ? ScanTile{device.plane, is_exact ? 4096U : 1024U, 4} : ScanTile{device.plane, 32, 8};
}

template <class T, class F>
Val<T> scan_row(const Val<T>& value, const Function<F>& op) {
  if constexpr (std::is_same_v<F, std::plus<>>) {
    return plane_inclusive_sum(value);
  } else {
    return scan_plane(value, op);
  }
}

template <class Body>
void for_each_trip(const ScanTile& tile, Val<u32> size, const Body& body) {
  for (const Val<u32> done : range(0, size, tile.trip()).unroll(1)) body(done);
}

// The first pass: reduces each tile to a total. A cube is one plane, and handles one full tile. With a commutative
// operator, each lane accumulates its own column and the lanes are combined only once, at the end.
template <class In, class Work, class F>
void total_tiles(Comptime<ScanTile> tile, Array<const In> in, Array<Work> totals, Function<F> op) {
  const auto across_lanes = [&](Val<Work> value) { return reduce_plane(value, tile->plane, op); };
  Var<Work> total = Work{};
  for_each_trip(*tile, tile->size(), [&](Val<u32> done) {
    const auto load = [&](u32 row) {
      const Val<Work> value = cast<Work>(in[(cube_pos() * tile->size()) + done + (row * tile->plane) + unit_pos()]);
      return kIsBuiltIn<F> ? value : across_lanes(value);
    };
    Var<Work> part = load(0);
    for (u32 row = 1; row < tile->rows_at_once; ++row) part = op(Val<Work>(part), load(row));
    total = select(done == 0, part, op(Val<Work>(total), Val<Work>(part)));
  });
  const Val<Work> result = kIsBuiltIn<F> ? across_lanes(total) : Val<Work>(total);
  if_(unit_pos() == 0, [&] { totals[cube_pos()] = result; });
}

// A scan's running total. It may be empty, because a user's operator has no known identity element.
template <class Work, class F>
class Carry {
 public:
  explicit Carry(const Function<F>& op, const std::optional<Val<Work>>& initial = {})
      : op_(op), value_(initial.value_or(Val<Work>(Work{}))), exists_(initial || std::is_same_v<F, std::plus<>>) {}

  [[nodiscard]] Val<Work> value() const { return value_; }
  [[nodiscard]] Val<Work> with(Val<Work> next) const { return select(exists_, op_(value(), next), next); }

  void set(Val<Work> value) {
    value_ = value;
    exists_ = true;
  }

 private:
  Function<F> op_;
  Var<Work> value_;
  Var<bool> exists_;
};

// Calls `scan(rows, store)` for each group of `rows_at_once` rows in tile `number`. Elements past the end of the input
// read as zero. `store(row, result)` writes this unit's result for one of the rows.
template <class Work, class In, class Out, class Scan>
void for_each_trip_of_scan(const ScanTile& tile, Val<u32> number, const Array<const In>& in, const Array<Out>& out,
                           const Scan& scan) {
  const Val<u32> begin = number * tile.size();
  const auto trip = [&](Val<u32> done, bool is_whole) {
    const auto position = [&](u32 row) { return begin + done + (row * tile.plane) + unit_pos(); };
    const auto exists = [&](u32 row) { return (position(row) < in.len()) | is_whole; };
    std::vector<Val<Work>> rows;
    for (u32 row = 0; row < tile.rows_at_once; ++row) {
      const auto load = [&] { return cast<Work>(in[position(row)]); };
      rows.push_back(if_else(exists(row), load, [] { return Val<Work>(Work{}); }));
    }
    scan(rows, [&](u32 row, Val<Work> result) { if_(exists(row), [&] { out[position(row)] = cast<Out>(result); }); });
  };
  const Val<u32> size = kiln::min(in.len() - begin, tile.size());
  const Val<u32> whole = size - (size % tile.trip());
  for_each_trip(tile, whole, [&](Val<u32> done) { trip(done, true); });
  if_(whole < size, [&] { trip(whole, false); });
}

// The second pass: scans each tile. A cube is one plane. `totals[t]` is the combined total of tiles 0 to t. With an
// initial value, the scan is exclusive.
template <class In, class Work, class Out, class F>
void scan_tiles(Comptime<ScanTile> tile, Array<const In> in, Array<Out> out, Array<const Work> totals,
                Val<u32> first_tile, Function<F> op, std::optional<Val<Work>> initial) {
  const Val<u32> number = first_tile + cube_pos();
  Carry<Work, F> before_tile(op, initial);
  if_(number > 0, [&] { before_tile.set(before_tile.with(totals[number - 1])); });
  Carry<Work, F> in_tile(op);  // Kept separate, so that a large float is not rounded again in every iteration.
  Carry<Work, F> carry = before_tile;

  for_each_trip_of_scan<Work>(*tile, number, in, out, [&](const std::vector<Val<Work>>& rows, const auto& store) {
    // The carry is applied last, so that most of the work does not depend on the previous iteration.
    std::optional<Val<Work>> rows_before;
    for (u32 row = 0; row < tile->rows_at_once; ++row) {
      const auto after_rows = [&](Val<Work> value) { return rows_before ? op(*rows_before, value) : value; };
      const Val<Work> scanned = after_rows(scan_row(rows[row], op));
      const auto exclusive = [&] {
        const Val<Work> first = rows_before ? carry.with(*rows_before) : carry.value();
        return select(unit_pos() > 0, carry.with(plane_shuffle_up(scanned, 1)), first);
      };
      store(row, initial ? exclusive() : carry.with(scanned));
      rows_before.emplace(plane_broadcast(scanned, tile->plane - 1));
    }
    in_tile.set(in_tile.with(*rows_before));
    carry.set(before_tile.with(in_tile.value()));
  });
}

}  // namespace kiln::library::detail
