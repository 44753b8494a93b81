#pragma once

#include <kiln/library/map.hpp>

#include <algorithm>

namespace kiln::library {
namespace detail {

inline constexpr u32 kTransposeTile = 32;

// Copies a tensor that is contiguous along y to one that is contiguous along x. Each cube transposes a tile in shared
// memory, so that both its reads and its writes are coalesced.
template <class In, class Out>
void transpose_tiles(Extents extents, Stack<Out> out, Stack<const In> in, Comptime<u32> unit_rows) {
  constexpr u32 kPitch = kTransposeTile + 1;  // The padding spreads a column over different memory banks.
  const Batch batch = extents.batch(cube_pos_z());
  const Shared<Out> tile(kTransposeTile * kPitch);
  const auto for_each = [&](bool is_turned, const auto& body) {
    for (u32 first_row = 0; first_row < kTransposeTile; first_row += *unit_rows) {
      const Val<u32> across = is_turned ? first_row + unit_pos_y() : unit_pos_x();
      const Val<u32> down = is_turned ? unit_pos_x() : first_row + unit_pos_y();
      const Val<u32> x = (cube_pos_x() * kTransposeTile) + across;
      const Val<u32> y = (cube_pos_y() * kTransposeTile) + down;
      if_((x < extents.width) & (y < extents.height), [&] { body(x, y, (across * kPitch) + down); });
    }
  };
  for_each(true, [&](Val<u32> x, Val<u32> y, Val<u32> cell) { tile[cell] = cast<Out>(in[batch](x, y)); });
  sync_cube();
  for_each(false, [&](Val<u32> x, Val<u32> y, Val<u32> cell) { out[batch](x, y) = tile[cell]; });
}

// Returns the space for `transpose_tiles`, or nothing if a plain copy is better. Transposing pays if the input and the
// output are contiguous along different dimensions, and each of those fills at least half a tile.
std::optional<Space> transposing_space(std::span<const Operand> out_and_in);

// Returns the call's input with its dimensions reordered, so that dimension i is the original's `axes[i]`.
Operand permuted_input(const Call& call, const TensorDims& axes);

template <class In, class Out>
void copy_checked(const Client& client, const Call& call, const Operand& from, const Buffer<In>& in,
                  const Buffer<Out>& out) {
  call.check_apart_or_same(from);
  if (call.output().shape.elements() == 0) return;
  const std::vector operands{call.output(), from};
  const std::optional<Space> space = transposing_space(operands);
  if (!space) return map_over(client, Space::over(call.output().shape, operands), out, Unchanged{}, in);
  const u32 unit_rows = DeviceModel(client).cube / kTransposeTile;
  const CubeCount count{parts_in(space->x().size, kTransposeTile), parts_in(space->y().size, kTransposeTile),
                        space->depth()};
  Kernel{"transpose", transpose_tiles<In, Out>, kUnchecked}.launch(client, count, CubeDim{kTransposeTile, unit_rows},
                                                                   space->extents(), space->stack(0, out),
                                                                   space->stack(1, in), unit_rows);
}

}  // namespace detail

// Copies `in` to `out`, each of which is a buffer or a tensor with any strides. Elements are cast to the type of `out`,
// and `in` is broadcast to its shape.
template <detail::BufferOrTensor In, detail::BufferOrTensor Out>
void copy(const Client& client, const In& in, const Out& out) {
  detail::run_call([&] {
    const TensorHandle from = detail::as_tensor(in);
    const TensorHandle to = detail::as_tensor(out);
    const detail::Call call("copy", {detail::operand("in", from, to)}, detail::operand("out", to));
    call.check_broadcasts(call.inputs()[0]);
    detail::copy_checked(client, call, call.inputs()[0], from.buffer, to.buffer);
  });
}

// Copies `in` to `out` with the dimensions reordered: dimension i of `out` is dimension `axes[i]` of `in`.
template <class In, class Out>
void permute(const Client& client, const TensorHandle<In>& in, const TensorDims& axes, const TensorHandle<Out>& out) {
  detail::run_call([&] {
    const detail::Call call("permute", {detail::operand("in", in, out)}, detail::operand("out", out));
    const detail::Operand from = detail::permuted_input(call, axes);
    call.check_output_shape(from.shape);
    detail::copy_checked(client, call, from, in.buffer, out.buffer);
  });
}

}  // namespace kiln::library
