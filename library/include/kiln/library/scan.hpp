#pragma once

#include <kiln/library/detail/call.hpp>
#include <kiln/library/detail/look_back.hpp>

#include <algorithm>

namespace kiln::library {
namespace detail {

template <class Work, class In, class Out, class F>
void scan_buffer(const Client& client, const Buffer<In>& in, const Buffer<Out>& out, F op,
                 const std::optional<Work>& initial = {}) {
  if (in.size() == 0) return;
  const Machine machine(client);
  const ScanTile tile = scan_tile(machine, !kIsFloat<Work>);
  const u64 tiles = parts_in(in.size(), tile.size());
  if constexpr (kCanLookBack<Work>) {
    if (machine.cubes_may_wait && tiles > 1) return scan_in_one_pass(client, in, out, op, initial);
  }
  // A CPU goes slab by slab, so that the second reading is from its cores' caches.
  constexpr u64 kCachedBytes = u64{512} << 10;
  const u64 share = machine.is_cpu ? parts_in(kCachedBytes, tile.size() * sizeof(In)) : tiles;
  const u64 slab = machine.is_cpu ? machine.compute_units * share : tiles;
  const Buffer<Work> totals = client.empty<Work>(tiles - 1);  // Nothing follows the last tile.
  for (u64 first = 0; first < tiles; first += slab) {
    if (const u64 end = std::min(first + slab, totals.size()); first < end) {
      Kernel{"total_tiles", total_tiles<In, Work, F>, kUnchecked}.launch(
          client, CubeCount{end - first}, CubeDim{tile.plane}, tile, in.slice(first * tile.size(), end * tile.size()),
          totals.slice(first, end), op);
      // Share by share, or the number of threads would decide how floats are grouped.
      for (u64 begin = first; begin < end; begin += share) {
        const Buffer<Work> with_carry = totals.slice(std::max<u64>(begin, 1) - 1, std::min(begin + share, end));
        scan_buffer<Work>(client, with_carry, with_carry, op);
      }
    }
    Kernel{"scan_tiles", scan_tiles<In, Work, Out, F>, kUnchecked}.launch(
        client, CubeCount{std::min(slab, tiles - first)}, CubeDim{tile.plane}, tile, in, out, totals, first, op,
        initial);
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
