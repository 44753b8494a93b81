#pragma once

#include <kiln/library/detail/reduce_kernels.hpp>

#include <algorithm>

// A scan reduces each tile, scans those totals, and then scans each tile from its predecessors' total. No cube waits
// for another, which WebGPU and Vulkan do not allow, and floats are always added in the same order.
namespace kiln::library {
namespace detail {

struct ScanTile {
  u32 plane;
  u32 rows;        // Of a plane's width.
  u32 rows_ahead;  // That are loaded together.

  [[nodiscard]] u32 size() const { return plane * rows; }
  friend bool operator==(const ScanTile&, const ScanTile&) = default;
};

inline ScanTile scan_tile(const Machine& machine) {
  return machine.is_cpu ? ScanTile{machine.plane, 64, 4} : ScanTile{machine.plane, 32, 8};
}

// A cube is one plane. `totals[t]` combines the tiles up to t. With an initial value, the scan is exclusive.
template <class In, class Work, class Out, class F>
void scan_tiles(Comptime<ScanTile> tile, Array<const In> in, Array<Out> out, Array<const Work> totals,
                Val<u32> first_tile, Function<F> op, std::optional<Val<Work>> initial) {
  const Val<u32> number = first_tile + cube_pos();
  Var<Work> carry = initial.value_or(Val<Work>(Work{}));
  Var<bool> has_carry = initial.has_value();
  const auto after_carry = [&](Val<Work> value) { return select(has_carry, op(Val<Work>(carry), value), value); };
  const auto add_to_carry = [&](Val<Work> value) {
    carry = after_carry(value);
    has_carry = true;
  };
  if_(number > 0, [&] { add_to_carry(totals[number - 1]); });

  const Val<u32> begin = number * tile->size();
  for (const Val<u32> done : range(0, tile->size(), tile->plane * tile->rows_ahead).unroll(1)) {
    const auto position = [&](u32 row) { return begin + done + (row * tile->plane) + unit_pos(); };
    std::vector<Val<Work>> rows;
    for (u32 row = 0; row < tile->rows_ahead; ++row) {
      const auto load = [&] { return cast<Work>(in[position(row)]); };
      rows.push_back(if_else(position(row) < in.len(), load, [] { return Val<Work>(Work{}); }));
    }
    for (u32 row = 0; row < tile->rows_ahead; ++row) {
      const Val<Work> scanned = scan_plane(rows[row], op);
      const Val<Work> result =
          initial ? select(unit_pos() > 0, after_carry(plane_shuffle_up(scanned, 1)), carry) : after_carry(scanned);
      if_(position(row) < in.len(), [&] { out[position(row)] = cast<Out>(result); });
      add_to_carry(plane_broadcast(scanned, tile->plane - 1));
    }
  }
}

template <class Work, class In, class Out, class F>
void scan_buffer(const Client& client, const Buffer<In>& in, const Buffer<Out>& out, F op,
                 const std::optional<Work>& initial = {}) {
  const Machine machine(client);
  const ScanTile tile = scan_tile(machine);
  const u64 tiles = parts_in(in.size(), tile.size());
  // A CPU goes slab by slab, so that the second reading is from its cores' caches.
  constexpr u64 kCachedBytes = u64{256} << 10;
  const u64 slab = machine.is_cpu ? machine.compute_units * kCachedBytes / (tile.size() * sizeof(In)) : tiles;
  const Buffer<Work> totals = client.empty<Work>(tiles);
  for (u64 first = 0; first < tiles; first += slab) {
    const u64 end = std::min(first + slab, tiles);
    if (tiles > 1) {
      const TensorHandle from = as_tensor(in.slice(first * tile.size(), std::min(end * tile.size(), in.size())));
      const TensorHandle to = as_tensor(totals.slice(first, end));
      launch_reduce_tiles<Work>(client, {tile.plane, tile.rows, !kIsBuiltIn<F>}, 0, operand("in", from), from.buffer,
                                operand("out", to), to.buffer, op);
      const Buffer<Work> with_carry = totals.slice(std::max<u64>(first, 1) - 1, end);
      scan_buffer<Work>(client, with_carry, with_carry, op);
    }
    Kernel{"scan", scan_tiles<In, Work, Out, F>, kUnchecked}.launch(client, CubeCount{end - first}, CubeDim{tile.plane},
                                                                    tile, in, out, totals, first, op, initial);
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
