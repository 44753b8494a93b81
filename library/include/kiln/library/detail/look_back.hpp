#pragma once

#include <kiln/library/detail/scan_kernels.hpp>

// A single-pass scan, by Merrill and Garland's decoupled look-back. Each tile has a status word, here called a post,
// which holds a value and says what kind of total it is. Each cube:
//
// 1. scans its own tile, and posts the tile's total;
// 2. reads the posts of earlier tiles backwards and combines them, until it meets a running total, which covers
//    everything from the start of the input;
// 3. posts its own running total, and writes its results.
//
// For example, if tiles 0 to 2 have posted [running 5, tile 3, tile 4], tile 3 starts from 5 + 3 + 4 without waiting
// for tiles 1 and 2 to finish. A cube spins until the posts that it reads exist, so the device must allow one cube to
// wait for another.
namespace kiln::library::detail {

// A value must fit in half of a 64-bit atomic word. Floats are excluded because the grouping of the operations depends
// on timing, so their rounding would vary from run to run.
template <class Work>
inline constexpr bool kCanLookBack = std::is_integral_v<Work> && sizeof(Work) <= sizeof(u32);

// The kind of total, in the high half of a post. A post is zero until its cube writes it.
inline constexpr u64 kTileTotal = u64{1} << 32;
inline constexpr u64 kRunningTotal = u64{2} << 32;

inline constexpr u32 kLookBackRows = 16;  // The elements that each unit scans.

template <class Work>
struct Posted {
  Val<Work> total;
  Val<bool> is_running;
};

// Returns the combined total of the tiles before `end`, reading a plane's width of posts at a time. The search always
// ends, because the first tile posts only a running total.
template <class Work, class F>
Val<Work> look_back(const Array<u64>& posts, Val<u32> end, const Function<F>& op) {
  const auto join = [&](const Posted<Work>& earlier, const Posted<Work>& later) {
    return select(later.is_running, later, Posted<Work>{op(earlier.total, later.total), earlier.is_running});
  };
  const auto window = [&](Val<u32> window_end) {
    const Val<u32> tile = saturating_sub(window_end + unit_pos_plane(), plane_dim());
    Var<u64> post = 0;
    while_([&] { return post == 0; }, [&] { post = atomic_or(posts, tile, 0); });
    const Posted<Work> all = scan_plane(Posted<Work>{cast<Work>(cast<u32>(post)), post >= kRunningTotal}, join);
    return map_members(all, [](const auto& member) { return plane_broadcast(member, plane_dim() - 1); });
  };
  Var<u32> next = end;
  Var found = window(end);
  while_([&] { return !Posted<Work>(found).is_running; },
         [&] {
           next -= plane_dim();
           found = join(window(next), found);
         });
  return Posted<Work>(found).total;
}

// Returns this cube's tile number, from an atomic counter. Tiles are thus handed out in the order in which cubes start,
// so a cube never waits for one that is not yet running.
inline Val<u32> take_tile(const Array<u64>& posts) {
  const Shared<u32> taken(1);
  if_(unit_pos() == 0, [&] { taken[0] = cast<u32>(atomic_add(posts, cube_count(), 1)); });
  return uniform_load(taken, 0);
}

// `posts` must start as zeros, with a word for each cube and one more for `take_tile`'s counter. With an initial value,
// the scan is exclusive.
template <class In, class Work, class Out, class F>
void scan_looking_back(Comptime<u32> plane, Comptime<u32> planes, Array<const In> in, Array<Out> out, Array<u64> posts,
                       Function<F> op, std::optional<Val<Work>> initial) {
  const Val<u32> number = take_tile(posts);
  const auto position = [&](u32 row) {
    return (((((number * *planes) + plane_pos()) * kLookBackRows) + row) * *plane) + unit_pos_plane();
  };
  std::vector<Val<Work>> loaded;
  for (u32 row = 0; row < kLookBackRows; ++row) {
    const auto load = [&] { return cast<Work>(in[position(row)]); };
    loaded.push_back(if_else(position(row) < in.len(), load, [] { return Val<Work>(Work{}); }));
  }
  std::vector<Val<Work>> scanned;
  const auto total_to = [&](u32 row) { return plane_broadcast(scanned[row], *plane - 1); };
  for (u32 row = 0; row < kLookBackRows; ++row) {
    const Val<Work> own = scan_row(loaded[row], op);
    scanned.push_back(row == 0 ? own : op(total_to(row - 1), own));
  }

  const Shared<Work> totals(*planes + 1);  // The total before this tile, followed by each plane's total.
  if_(unit_pos_plane() == *plane - 1, [&] { totals[plane_pos() + 1] = scanned.back(); });
  sync_cube();
  if_(plane_pos() == 0, [&] {
    Var<Work> total = totals[1];
    for (u32 index = 2; index <= *planes; ++index) total = op(Val<Work>(total), Val<Work>(totals[index]));
    const auto post = [&](u64 kind) {
      if_(unit_pos() == 0, [&] { atomic_swap(posts, number, kind | cast<u64>(cast<u32>(total))); });
    };
    if_(number > 0, [&] {
      post(kTileTotal);
      const Val<Work> before = look_back<Work>(posts, number, op);
      if_(unit_pos() == 0, [&] { totals[0] = before; });
      total = op(before, Val<Work>(total));
    });
    post(kRunningTotal);
  });
  sync_cube();

  Carry<Work, F> carry(op, initial);
  for (u32 index = 0; index < *planes; ++index) {
    if_(index == 0 ? number > 0 : plane_pos() >= index, [&] { carry.set(carry.with(totals[index])); });
  }
  for (u32 row = 0; row < kLookBackRows; ++row) {
    const auto exclusive = [&] {
      const Val<Work> first = row == 0 ? carry.value() : carry.with(total_to(row - 1));
      return select(unit_pos_plane() > 0, carry.with(plane_shuffle_up(scanned[row], 1)), first);
    };
    const Val<Work> result = initial ? exclusive() : carry.with(scanned[row]);
    if_(position(row) < in.len(), [&] { out[position(row)] = cast<Out>(result); });
  }
}

template <class Work, class In, class Out, class F>
void scan_in_one_pass(const Client& client, const Buffer<In>& in, const Buffer<Out>& out, F op,
                      const std::optional<Work>& initial) {
  const DeviceModel device(client);
  const u64 tiles = parts_in(in.size(), u64{device.cube} * kLookBackRows);
  Kernel{"scan_looking_back", scan_looking_back<In, Work, Out, F>, kUnchecked}.launch(
      client, CubeCount{tiles}, CubeDim{device.cube}, device.plane, device.cube / device.plane, in, out,
      client.zeros<u64>(tiles + 1), op, initial);
}

}  // namespace kiln::library::detail
