#pragma once

#include <kiln/library/detail/call.hpp>
#include <kiln/library/detail/float_scan_kernels.hpp>
#include <kiln/library/detail/look_back.hpp>

#include <algorithm>

namespace kiln::library {
namespace detail {

template <class Work, class In, class Out, class F>
void scan_buffer(const Client& client, const Buffer<In>& in, const Buffer<Out>& out, F op,
                 const std::optional<Work>& initial = {}) {
  if (in.size() == 0) return;
  const DeviceModel device(client);
  const ScanTile tile = scan_tile(device, !kIsFloat<Work>);
  const u64 tiles = parts_in(in.size(), tile.size());
  if constexpr (kCanLookBack<Work>) {
    if (device.cubes_may_wait && tiles > 1) return scan_in_one_pass(client, in, out, op, initial);
  }
  // A CPU runs both passes on one slab of the input at a time, so that the second pass reads from the cores' caches.
  constexpr u64 kCachedBytes = u64{512} << 10;
  const u64 share = device.is_cpu ? parts_in(kCachedBytes, tile.size() * sizeof(In)) : tiles;
  const u64 slab = device.is_cpu ? device.compute_units * share : tiles;
  // Nothing follows the last tile, so it needs no total.
  constexpr u64 kPerTile = kAddsFloats<F, Work> ? kFloatTotalsPerTile : 1;
  const Buffer<Work> totals = client.empty<Work>((tiles - 1) * kPerTile);
  const Buffer<u32> has_negatives = kAddsFloats<F, Work> ? client.empty<u32>(tiles - 1) : Buffer<u32>{};
  const CubeDim plane{tile.plane};
  for (u64 first = 0; first < tiles; first += slab) {
    if (const u64 end = std::min(first + slab, tiles - 1); first < end) {
      const Buffer<In> whole_tiles = in.slice(first * tile.size(), end * tile.size());
      const Buffer<Work> own_totals = totals.slice(first * kPerTile, end * kPerTile);
      if constexpr (kAddsFloats<F, Work>) {
        Kernel{"total_float_tiles", total_float_tiles<In, Work>, kUnchecked}.launch(
            client, CubeCount{end - first}, plane, tile, whole_tiles, own_totals, has_negatives.slice(first, end));
      } else {
        Kernel{"total_tiles", total_tiles<In, Work, F>, kUnchecked}.launch(client, CubeCount{end - first}, plane, tile,
                                                                           whole_tiles, own_totals, op);
      }
      // The totals are scanned in shares of a fixed size. Otherwise the number of threads would decide how floats are
      // grouped, and so how they round.
      for (u64 begin = first; begin < end; begin += share) {
        const Buffer<Work> with_carry =
            totals.slice(std::max<u64>(begin * kPerTile, 1) - 1, std::min(begin + share, end) * kPerTile);
        scan_buffer<Work>(client, with_carry, with_carry, op);
      }
    }
    const CubeCount count{std::min(slab, tiles - first)};
    if constexpr (kAddsFloats<F, Work>) {
      Kernel{"scan_float_tiles", scan_float_tiles<In, Work, Out>, kUnchecked}.launch(
          client, count, plane, tile, in, out, totals, has_negatives, first, initial);
    } else {
      Kernel{"scan_tiles", scan_tiles<In, Work, Out, F>, kUnchecked}.launch(client, count, plane, tile, in, out, totals,
                                                                            first, op, initial);
    }
  }
}

template <class In, class Out>
Call check_scan(std::string_view name, const Buffer<In>& in, const Buffer<Out>& out) {
  Call call(name, {operand("in", as_tensor(in), as_tensor(out))}, operand("out", as_tensor(out)));
  call.check_output_shape({in.size()});
  call.check_apart_or_same(call.inputs()[0]);
  return call;
}

}  // namespace detail

// Sets `out[i]` to `in[0]` to `in[i]` combined with `op`, which by default gives prefix sums. The operator must be
// associative, but need not be commutative. Results have the type of `out`, which may be the same buffer as `in`.
template <class In, class Out, class F = std::plus<>>
void inclusive_scan(const Client& client, const Buffer<In>& in, const Buffer<Out>& out, F op = {}) {
  detail::run_call([&] {
    detail::check_scan("inclusive_scan", in, out);
    detail::scan_buffer<detail::Working<F, In, Out>>(client, in, out, op);
  });
}

// Like `inclusive_scan`, but sets `out[i]` to `initial` combined with the elements before `in[i]`.
template <class In, class Out, class F = std::plus<>, kiln::detail::HostNumber Initial = Out>
void exclusive_scan(const Client& client, const Buffer<In>& in, const Buffer<Out>& out, Initial initial = {},
                    F op = {}) {
  detail::run_call([&] {
    using Work = detail::Working<F, In, Out>;
    const detail::Call call = detail::check_scan("exclusive_scan", in, out);
    detail::scan_buffer<Work>(client, in, out, op, Work(detail::checked_number<Out>(call, "initial", initial)));
  });
}

}  // namespace kiln::library
