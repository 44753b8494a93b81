#pragma once

#include <kiln/library/scan.hpp>

namespace kiln::library {
namespace detail {

// Calls `body(position, is_kept)` for each element of this cube's tile, a plane's width at a time.
template <class Test, class F, class Body>
void for_each_verdict(const ScanTile& tile, const Array<const Test>& tested, const Function<F>& keeps,
                      const Body& body) {
  for (const Val<u32> done : range(0, tile.size(), tile.plane).unroll(tile.rows_at_once)) {
    const Val<u32> position = (cube_pos() * tile.size()) + done + unit_pos();
    body(position, position < tested.len() && keeps(Val<Test>(tested[position])));
  }
}

template <class Test, class F>
void count_kept(Comptime<ScanTile> tile, Array<const Test> tested, Function<F> keeps, Array<u32> counts) {
  Var<u32> count = 0;
  for_each_verdict(*tile, tested, keeps,
                   [&](Val<u32> /*position*/, Val<bool> is_kept) { count += cast<u32>(is_kept); });
  const Val<u32> total = plane_sum(count);
  if_(unit_pos() == 0, [&] { counts[cube_pos()] = total; });
}

template <class T, class Test, class F>
void write_kept(Comptime<ScanTile> tile, Array<const Test> tested, Function<F> keeps, Array<const u32> ends,
                Array<const T> in, Array<T> out) {
  Var<u32> next = if_else(cube_pos() > 0, [&] { return ends[cube_pos() - 1]; }, [] { return 0; });
  for_each_verdict(*tile, tested, keeps, [&](Val<u32> position, Val<bool> is_kept) {
    const Val<u32> so_far = plane_inclusive_sum(cast<u32>(is_kept));
    if_(is_kept, [&] { out[next + so_far - 1] = in[position]; });
    next += plane_broadcast(so_far, tile->plane - 1);
  });
}

struct IsSet {
  template <class T>
  Val<bool> operator()(const Val<T>& flag) const {
    return flag != 0;
  }
};

template <class T, class Test, class F>
u64 compact_where(const Client& client, const Call& call, const Buffer<T>& in, const Buffer<Test>& tested,
                  const Buffer<T>& out, F keeps) {
  for (const Operand& input : call.inputs()) call.check_apart(input);
  if (in.size() == 0) return 0;
  const ScanTile tile = scan_tile(DeviceModel(client));
  const Buffer<u32> ends = client.empty<u32>(parts_in(in.size(), tile.size()));
  const CubeCount count{ends.size()};
  Kernel{"count_kept", count_kept<Test, F>, kUnchecked}.launch(client, count, CubeDim{tile.plane}, tile, tested, keeps,
                                                               ends);
  scan_buffer<u32>(client, ends, ends, std::plus<>{});
  const u64 kept = client.download(ends.slice(ends.size() - 1, ends.size()))[0];
  if (kept > out.size()) call.refuse(std::to_string(kept) + " elements are kept, which is more than out can hold");
  Kernel{"write_kept", write_kept<T, Test, F>, kUnchecked}.launch(client, count, CubeDim{tile.plane}, tile, tested,
                                                                  keeps, ends, in, out);
  return kept;
}

}  // namespace detail

// Stream compaction: copies the elements for which `keeps(element)` is true to the front of `out`, in order, and
// returns their number. It waits for the device to count them, and throws an `Error` if `out` is too small. `keeps` is
// a function or a lambda that captures nothing, and returns a `Val<bool>`.
template <class T, class F>
u64 compact(const Client& client, const Buffer<T>& in, const Buffer<T>& out, F keeps) {
  return detail::run_call([&] {
    const TensorHandle to = detail::as_tensor(out);
    const detail::Call call("compact", {detail::operand("in", detail::as_tensor(in), to)}, detail::operand("out", to));
    return detail::compact_where(client, call, in, in, out, keeps);
  });
}

// Like the overload above, but keeps `in[i]` if `flags[i]` is not zero.
template <class T, class Flag>
u64 compact(const Client& client, const Buffer<T>& in, const Buffer<T>& out, const Buffer<Flag>& flags) {
  return detail::run_call([&] {
    const TensorHandle to = detail::as_tensor(out);
    const detail::Call call(
        "compact",
        {detail::operand("in", detail::as_tensor(in), to), detail::operand("flags", detail::as_tensor(flags), to)},
        detail::operand("out", to));
    if (flags.size() != in.size()) call.refuse("each element needs one flag");
    return detail::compact_where(client, call, in, flags, out, detail::IsSet{});
  });
}

}  // namespace kiln::library
