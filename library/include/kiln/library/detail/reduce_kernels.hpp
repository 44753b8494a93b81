#pragma once

#include <kiln/library/cube.hpp>
#include <kiln/library/detail/float_sums.hpp>
#include <kiln/library/detail/reduce_plan.hpp>

namespace kiln::library::detail {

// Reads an element, or returns zero if x is past the end of the row.
template <class T>
Val<T> read_within(const Extents& extents, const Sheet<const T>& from, Val<u32> x, Val<u32> y) {
  return if_else(x < extents.width, [&] { return from(x, y); }, [] { return Val<T>(T{}); });
}

// Reduces this cube's or this unit's tile pairwise. `load(x, y)` gives an element and `store(tile, y, value)` takes the
// result. Elements past the end are left out, so the operator needs no identity.
template <class Load, class Op, class Store>
void reduce_tile(const Extents& extents, const ReduceTile& tile, const Load& load, const Op& op, const Store& store) {
  const bool is_shared = tile.units > 1;
  const Val<u32> number = is_shared ? cube_pos_x() : cube_pos_y();
  const Val<u32> y = is_shared ? cube_pos_y() : absolute_pos_x();
  if (!is_shared) return_if(y >= extents.height);
  const u32 unit_step = tile.in_order ? tile.items : 1;
  const u32 item_step = tile.in_order ? 1 : tile.units;
  const Val<u32> first = number * tile.size();
  const Val<u32> own = is_shared ? first + (unit_pos() * unit_step) : first;

  using S = decltype(load(own, y));
  const auto tree = [&](const auto& self, u32 item, u32 count) -> S {
    if (count == 1) return load(own + (item * item_step), y);
    const u32 middle = item + (count / 2);
    const S left = self(self, item, count / 2);
    const S right = self(self, middle, count / 2);
    return select(own + (middle * item_step) < extents.width, S(op(left, right)), left);
  };
  const S part = tree(tree, 0, tile.items);
  if (!is_shared) return store(number, y, part);
  const Val<u32> holders = kiln::min(parts_in(extents.width - first, unit_step), tile.units);
  const S total = reduce_units(part, holders, op);
  if_(unit_pos() == 0, [&] { store(number, y, total); });
}

// Extra buffers that let a float sum recover from an intermediate overflow. When a partial sum is not finite, its level
// also stores the sum times `kSumScale`, which the next level uses instead. `in` and `out` have the same strides as the
// level's input and output. The first level has no `in`, and the last has no `out`.
template <class Work>
struct ScaledSums {
  std::optional<Stack<const Work>> in;
  std::optional<Stack<Work>> out;
};

template <class In, class Work, class Out, class F>
void reduce_tiles(Extents extents, Comptime<ReduceTile> tile, Stack<const In> in, Stack<Out> out, Function<F> op,
                  std::optional<Val<Work>> initial, [[maybe_unused]] ScaledSums<Work> scaled) {
  const Batch batch = extents.batch(cube_pos_z());
  const Sheet<const In> from = in[batch];
  const auto load = [&](Val<u32> x, Val<u32> y) { return cast<Work>(read_within(extents, from, x, y)); };
  reduce_tile(extents, *tile, load, op, [&](Val<u32> number, Val<u32> y, Val<Work> total) {
    const Val<Work> result = initial ? op(*initial, total) : total;
    out[batch](number, y) = cast<Out>(result);
    if constexpr (kAddsFloats<F, Work>) {
      if_(!is_finite(result), [&] {
        const auto term = [&](Val<u32> x) -> Val<Work> {
          const Val<Work> value = cast<Work>(from(x, y)) * kSumScale<Work>;
          if (!scaled.in) return value;
          return if_else(is_finite(value), [&] { return value; }, [&] { return (*scaled.in)[batch](x, y); });
        };
        const Val<u32> first = number * tile->size();
        Var<Work> sum = sum_one_by_one<Work>(first, kiln::min(first + tile->size(), extents.width), term);
        if (initial) sum += *initial * kSumScale<Work>;
        if (scaled.out) (*scaled.out)[batch](number, y) = sum;
        out[batch](number, y) = cast<Out>(sum * (1 / kSumScale<Work>));
      });
    }
  });
}

template <class T>
struct Found {
  Val<T> value;
  Val<u32> index;
};

// Returns the lesser or the greater candidate. NaN beats every number, and a tie goes to the lower index.
template <class T>
Found<T> better_of(const Found<T>& a, const Found<T>& b, bool wants_greatest) {
  const auto beats = [&](const Val<T>& one, const Val<T>& other) {
    return (wants_greatest ? one > other : one < other) | (is_missing(one) & !is_missing(other));
  };
  return select(beats(b.value, a.value) | ((b.index < a.index) & !beats(a.value, b.value)), b, a);
}

// One level of `argmin` or `argmax`. The first level has no `indices`, and uses each element's position. The last level
// has no `best_values`, since only the index is wanted.
template <class In, class Index>
void find_in_tiles(Extents extents, Comptime<ReduceTile> tile, Comptime<bool> wants_greatest, Stack<const In> values,
                   std::optional<Stack<const u32>> indices, std::optional<Stack<In>> best_values,
                   Stack<Index> best_indices) {
  using T = Wide<In>;
  const Batch batch = extents.batch(cube_pos_z());
  const Sheet<const In> from = values[batch];
  const auto from_indices = indices ? std::optional((*indices)[batch]) : std::nullopt;
  const auto load = [&](Val<u32> x, Val<u32> y) {
    return Found<T>{cast<T>(read_within(extents, from, x, y)),
                    from_indices ? read_within(extents, *from_indices, x, y) : x};
  };
  const auto better = [&](const Found<T>& a, const Found<T>& b) { return better_of(a, b, *wants_greatest); };
  reduce_tile(extents, *tile, load, better, [&](Val<u32> x, Val<u32> y, const Found<T>& best) {
    if (best_values) (*best_values)[batch](x, y) = cast<In>(best.value);
    best_indices[batch](x, y) = cast<Index>(best.index);
  });
}

template <class Data>
std::optional<Space::StackArgument<Data>> stack_if_any(const Space& space, std::size_t operand,
                                                       const std::optional<Data>& data) {
  return data ? std::optional(space.stack(operand, *data)) : std::nullopt;
}

template <class Work, class In, class Out, class F>
void reduce_levels(const Client& client, u32 axis, const Operand& from, const Buffer<In>& in, const Operand& to,
                   const Buffer<Out>& out, F op, const std::optional<Work>& initial,
                   const std::optional<Buffer<Work>>& scaled_in = {}) {
  const DeviceModel device(client);
  const ReduceTile tile = choose_reduce_tile(device, from, axis, !kIsBuiltIn<F>);
  const auto launch = [&]<class Result>(const Operand& layout, const Buffer<Result>& results,
                                        const std::optional<Work>& start, const std::optional<Buffer<Work>>& scaled) {
    const Space space = Space::along(axis, std::vector{from, layout});
    const Geometry geometry = reduce_geometry(device, space, tile);
    Kernel{"reduce", reduce_tiles<In, Work, Result, F>, kUnchecked}.launch(
        client, geometry.count, geometry.dim, space.extents(), tile, space.stack(0, in), space.stack(1, results), op,
        start, {stack_if_any(space, 0, scaled_in), stack_if_any(space, 1, scaled)});
  };
  if (from.shape[axis] <= tile.size()) return launch(to, out, initial, std::nullopt);
  const Operand partial = partial_results(from, axis, tile);
  const Buffer<Work> results = client.empty<Work>(partial.buffer_size);
  const auto scaled = kAddsFloats<F, Work> ? std::optional(client.empty<Work>(partial.buffer_size)) : std::nullopt;
  launch(partial, results, std::nullopt, scaled);
  reduce_levels(client, axis, partial, results, to, out, op, initial, scaled);
}

template <class T, class Index>
void find_levels(const Client& client, u32 axis, bool wants_greatest, const Operand& from, const Buffer<T>& values,
                 const std::optional<Buffer<u32>>& indices, const Operand& to, const Buffer<Index>& out) {
  const DeviceModel device(client);
  const ReduceTile tile = choose_reduce_tile(device, from, axis, false);
  const auto launch = [&]<class I>(const Operand& best, const std::optional<Buffer<T>>& best_values,
                                   const Buffer<I>& best_indices) {
    const Space space = Space::along(axis, std::vector{from, best});
    const Geometry geometry = reduce_geometry(device, space, tile);
    Kernel{"find_best", find_in_tiles<T, I>, kUnchecked}.launch(
        client, geometry.count, geometry.dim, space.extents(), tile, wants_greatest, space.stack(0, values),
        stack_if_any(space, 0, indices), stack_if_any(space, 1, best_values), space.stack(1, best_indices));
  };
  if (from.shape[axis] <= tile.size()) return launch(to, std::nullopt, out);
  const Operand partial = partial_results(from, axis, tile);
  const Buffer<T> best_values = client.empty<T>(partial.buffer_size);
  const Buffer<u32> best_indices = client.empty<u32>(partial.buffer_size);
  launch(partial, best_values, best_indices);
  find_levels(client, axis, wants_greatest, partial, best_values, best_indices, to, out);
}

}  // namespace kiln::library::detail
