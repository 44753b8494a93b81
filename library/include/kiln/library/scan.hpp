#pragma once

#include <kiln/library/detail/call.hpp>
#include <kiln/library/detail/machine.hpp>
#include <kiln/library/detail/plane.hpp>
#include <kiln/library/operators.hpp>

#include <algorithm>

// A scan reduces each tile, scans those totals, and then scans each tile from its predecessors' total. No cube waits
// for another, which WebGPU and Vulkan do not allow, and floats are always added in the same order.
namespace kiln::library {
namespace detail {

struct ScanTile {
  u32 plane;
  u32 rows;          // Of a plane's width.
  u32 rows_at_once;  // That are loaded together.

  [[nodiscard]] u32 size() const { return plane * rows; }
  friend bool operator==(const ScanTile&, const ScanTile&) = default;
};

inline ScanTile scan_tile(const Machine& machine) {
  return machine.is_cpu ? ScanTile{machine.plane, 4096 / machine.plane, 4} : ScanTile{machine.plane, 32, 8};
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
  for (const Val<u32> done : range(0, size, tile.plane * tile.rows_at_once).unroll(1)) body(done);
}

// Writes `totals[number]`, the result of a whole tile, if there is such an element.
template <class In, class Work, class F>
class TileTotal {
 public:
  TileTotal(const ScanTile& tile, const Array<const In>& in, const Array<Work>& totals, const Function<F>& op,
            Val<u32> number)
      : tile_(tile), in_(in), totals_(totals), op_(op), number_(number) {}

  // An operator that commutes can combine rows lane by lane.
  void add_rows(Val<u32> done) {
    if_(number_ < totals_.len(), [&] {
      const auto load = [&](u32 row) {
        const Val<Work> value = cast<Work>(in_[(number_ * tile_.size()) + done + (row * tile_.plane) + unit_pos()]);
        return kIsBuiltIn<F> ? value : across_lanes(value);
      };
      Var<Work> part = load(0);
      for (u32 row = 1; row < tile_.rows_at_once; ++row) part = op_(Val<Work>(part), load(row));
      total_ = select(done == 0, part, op_(Val<Work>(total_), Val<Work>(part)));
    });
  }

  void finish() const {
    const Val<Work> total = kIsBuiltIn<F> ? across_lanes(total_) : Val<Work>(total_);
    if_((number_ < totals_.len()) & (unit_pos() == 0), [&] { totals_[number_] = total; });
  }

 private:
  [[nodiscard]] Val<Work> across_lanes(Val<Work> value) const { return reduce_plane(value, tile_.plane, op_); }

  ScanTile tile_;
  Array<const In> in_;
  Array<Work> totals_;
  Function<F> op_;
  Val<u32> number_;
  Var<Work> total_ = Work{};
};

template <class In, class Work, class F>
void total_tiles(Comptime<ScanTile> tile, Array<const In> in, Array<Work> totals, Function<F> op) {
  TileTotal<In, Work, F> total(*tile, in, totals, op, cube_pos());
  for_each_trip(*tile, tile->size(), [&](Val<u32> done) { total.add_rows(done); });
  total.finish();
}

// A cube is one plane. `totals[t]` combines the tiles up to t. With an initial value, the scan is exclusive. It also
// totals the tile that is `tiles_ahead`, so that memory is read while it is written.
template <class In, class Work, class Out, class F>
void scan_tiles(Comptime<ScanTile> tile, Array<const In> in, Array<Out> out, Array<Work> totals, Val<u32> first_tile,
                std::optional<Val<u32>> tiles_ahead, Function<F> op, std::optional<Val<Work>> initial) {
  const Val<u32> number = first_tile + cube_pos();
  constexpr bool kAdds = std::is_same_v<F, std::plus<>>;
  Var<Work> carry = initial.value_or(Val<Work>(static_cast<Work>(-0.0)));  // Adding that changes nothing.
  Var<bool> has_carry = initial || kAdds;
  const auto after_carry = [&](Val<Work> value) { return select(has_carry, op(Val<Work>(carry), value), value); };
  const auto add_to_carry = [&](Val<Work> value) {
    carry = after_carry(value);
    has_carry = true;
  };
  if_(number > 0, [&] { add_to_carry(totals[number - 1]); });
  std::optional<TileTotal<In, Work, F>> ahead;
  if (tiles_ahead) ahead.emplace(*tile, in, totals, op, number + *tiles_ahead);

  const Val<u32> begin = number * tile->size();
  for_each_trip(*tile, kiln::min(in.len() - begin, tile->size()), [&](Val<u32> done) {
    if (ahead) ahead->add_rows(done);
    const auto position = [&](u32 row) { return begin + done + (row * tile->plane) + unit_pos(); };
    std::vector<Val<Work>> rows;
    for (u32 row = 0; row < tile->rows_at_once; ++row) {
      const auto load = [&] { return cast<Work>(in[position(row)]); };
      rows.push_back(if_else(position(row) < in.len(), load, [] { return Val<Work>(Work{}); }));
    }
    // The carry comes in last, so that trips do not wait for each other.
    std::optional<Val<Work>> rows_before;
    for (u32 row = 0; row < tile->rows_at_once; ++row) {
      const auto after_rows = [&](Val<Work> value) { return rows_before ? op(*rows_before, value) : value; };
      const Val<Work> scanned = after_rows(scan_row(rows[row], op));
      const auto exclusive = [&] {
        const Val<Work> first = rows_before ? after_carry(*rows_before) : Val<Work>(carry);
        return select(unit_pos() > 0, after_carry(plane_shuffle_up(scanned, 1)), first);
      };
      const Val<Work> result = initial ? exclusive() : after_carry(scanned);
      if_(position(row) < in.len(), [&] { out[position(row)] = cast<Out>(result); });
      rows_before.emplace(plane_broadcast(scanned, tile->plane - 1));
    }
    add_to_carry(*rows_before);
  });
  if (ahead) ahead->finish();
}

template <class Work, class In, class Out, class F>
void scan_buffer(const Client& client, const Buffer<In>& in, const Buffer<Out>& out, F op,
                 const std::optional<Work>& initial = {}) {
  if (in.size() == 0) return;
  const Machine machine(client);
  const ScanTile tile = scan_tile(machine);
  const u64 tiles = parts_in(in.size(), tile.size());
  // A CPU goes slab by slab, so that the second reading is from its cores' caches.
  constexpr u64 kCachedBytes = u64{1000} << 10;  // Not a power of two, or both slabs would want the same cache sets.
  const u64 slab = machine.is_cpu ? machine.compute_units * kCachedBytes / (tile.size() * sizeof(In)) : tiles;
  const Buffer<Work> totals = client.empty<Work>(tiles - 1);  // Nothing follows the last tile.
  if (tiles > 1) {
    Kernel{"total_tiles", total_tiles<In, Work, F>, kUnchecked}.launch(client, CubeCount{std::min(slab, totals.size())},
                                                                       CubeDim{tile.plane}, tile, in, totals, op);
  }
  for (u64 first = 0; first < tiles; first += slab) {
    if (first < totals.size()) {
      const Buffer<Work> with_carry = totals.slice(std::max<u64>(first, 1) - 1, std::min(first + slab, totals.size()));
      scan_buffer<Work>(client, with_carry, with_carry, op);
    }
    Kernel{"scan_tiles", scan_tiles<In, Work, Out, F>, kUnchecked}.launch(
        client, CubeCount{std::min(slab, tiles - first)}, CubeDim{tile.plane}, tile, in, out, totals, first,
        machine.is_cpu ? std::optional(slab) : std::nullopt, op, initial);
  }
}

template <class In, class Out>
void check_scan(std::string_view name, const Buffer<In>& in, const Buffer<Out>& out) {
  const Call call(name, {operand("in", as_tensor(in), as_tensor(out))}, operand("out", as_tensor(out)));
  call.check_output_shape({in.size()});
  call.check_apart_or_same(call.inputs()[0]);
}

}  // namespace detail

// out[i] combines in[0] to in[i], in order and in out's type. The operator must be associative. `out` may be `in`.
template <class In, class Out, class F = std::plus<>>
void inclusive_scan(const Client& client, const Buffer<In>& in, const Buffer<Out>& out, F op = {}) {
  detail::check_scan("inclusive_scan", in, out);
  detail::scan_buffer<detail::Working<F, Out>>(client, in, out, op);
}

// out[i] combines `initial` and the elements before in[i].
template <class In, class Out, class F = std::plus<>>
void exclusive_scan(const Client& client, const Buffer<In>& in, const Buffer<Out>& out,
                    std::type_identity_t<Out> initial = {}, F op = {}) {
  using Work = detail::Working<F, Out>;
  detail::check_scan("exclusive_scan", in, out);
  detail::scan_buffer<Work>(client, in, out, op, Work(initial));
}

}  // namespace kiln::library
