#pragma once

#include <kiln/library/detail/sort_kernels.hpp>
#include <kiln/library/scan.hpp>

namespace kiln::library {

enum class Order { ascending, descending };

namespace detail {

struct SortPlan {
  SortPlan(const DeviceModel& device, u64 size, u64 key_bytes, u64 value_bytes);

  std::optional<SortTile> tile;  // Empty if each chunk is moved by a single unit.
  u64 chunk;
};

template <class T>
struct MoveArgument {
  Buffer<T> from;
  Buffer<T> to;

  void turn_round() { std::swap(from, to); }
};

template <class Key, class Value>
void radix_sort(const Client& client, const Buffer<Key>& keys, const std::optional<Buffer<Value>>& values,
                Order order) {
  if (keys.size() < 2) return;
  const DeviceModel device(client);
  const SortPlan plan(device, keys.size(), sizeof(Key), values ? sizeof(Value) : 0);
  const CubeCount chunks{parts_in(keys.size(), plan.chunk)};
  const Buffer<u32> places = client.empty<u32>(u64{chunks.x} * kDigits);
  MoveArgument<Key> key_move{keys, client.empty<Key>(keys.size())};
  std::optional<MoveArgument<Value>> value_move;
  if (values) value_move = {*values, client.empty<Value>(values->size())};
  // One-byte keys take a single pass. It reads from a copy and writes to the user's buffers, so that one launch changes
  // both the keys and the values, or neither.
  if (sizeof(Key) == 1) {
    client.copy(key_move.from, key_move.to);
    key_move.turn_round();
    if (value_move) client.copy(value_move->from, value_move->to);
    if (value_move) value_move->turn_round();
  }

  for (u32 shift = 0; shift < 8 * sizeof(Key); shift += kDigitBits) {
    const ArgumentFor<Pass> pass{shift, order == Order::descending ? kDigits - 1 : 0, plan.chunk};
    Kernel{"count_digits", count_digits<Key>, kUnchecked}.launch(client, chunks, CubeDim{plan.tile ? device.cube : 1},
                                                                 pass, key_move.from, places);
    scan_buffer<u32>(client, places, places, std::plus<>{}, 0);
    if (plan.tile) {
      Kernel{"move_by_tiles", move_by_tiles<Key, Value>, kUnchecked}.launch(
          client, chunks, CubeDim{plan.tile->units()}, pass, *plan.tile, places, key_move, value_move);
    } else {
      Kernel{"move_one_by_one", move_one_by_one<Key, Value>, kUnchecked}.launch(client, chunks, CubeDim{1}, pass,
                                                                                places, key_move, value_move);
    }
    key_move.turn_round();
    if (value_move) value_move->turn_round();
  }
}

}  // namespace detail

// Sorts integer or float keys in place, with a stable radix sort. +0 and -0 are equal, and NaN is greater than any
// number. It allocates scratch memory for a copy of the keys.
template <class Key>
void sort(const Client& client, const Buffer<Key>& keys, Order order = Order::ascending) {
  detail::run_call([&] {
    const detail::Call call("sort", {}, detail::operand("keys", detail::as_tensor(keys)));
    detail::radix_sort<Key, u32>(client, keys, std::nullopt, order);
  });
}

// Sorts `keys` like the overload above, and reorders `values` so that each value stays with its key.
template <class Key, class Value>
void sort(const Client& client, const Buffer<Key>& keys, const Buffer<Value>& values, Order order = Order::ascending) {
  detail::run_call([&] {
    const TensorHandle carried = detail::as_tensor(values);
    const detail::Call call("sort", {detail::operand("keys", detail::as_tensor(keys), carried)},
                            detail::operand("values", carried));
    call.check_output_shape({keys.size()});
    call.check_apart(call.inputs()[0]);
    detail::radix_sort<Key, Value>(client, keys, values, order);
  });
}

}  // namespace kiln::library
