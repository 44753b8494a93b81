#pragma once

#include <kiln/library/detail/cells.hpp>
#include <kiln/library/detail/device_model.hpp>
#include <kiln/library/detail/narrow_planes.hpp>
#include <kiln/library/detail/plane.hpp>
#include <kiln/library/operators.hpp>

// Reductions and scans across a cube, for use inside a kernel. They contain barriers, so the whole cube must reach each
// call. A value is a `Val` or a struct of them. The operator must be associative, but need not be commutative.
namespace kiln::library {
namespace detail {

// What a variable or an element holds now, as a `Val` or a struct of them.
template <class X>
auto snapshot(const X& value) {
  return map_members(value, std::identity{});
}

// Sums and products of small floats are computed in f32, as in the rest of the library.
template <class Op, class S>
inline constexpr bool kWidens = false;
template <class Op, class T>
inline constexpr bool kWidens<Op, Val<T>> =
    ir::kIsSmallFloat<T> && (std::is_same_v<Op, std::plus<>> || std::is_same_v<Op, std::multiplies<>>);

template <class X>
using SnapshotOf = decltype(snapshot(std::declval<X>()));

template <class Op, class S>
auto widened(const S& value) {
  if constexpr (kWidens<Op, S>) {
    return cast<f32>(value);
  } else {
    return value;
  }
}

template <class S, class Wider>
S narrowed(const Wider& value) {
  if constexpr (std::is_same_v<S, Wider>) {
    return value;
  } else {
    return cast<kiln::detail::TypeOf<S>>(value);
  }
}

// Like `double_up`, but for the distances 1, 2, 4 and so on up to the size of the cube.
template <class S, class Step>
S double_up_in_cube(const S& value, const Step& step) {
  Var result = value;
  Var<u32> distance = 1;
  while_([&] { return distance < cube_dim(); },
         [&] {
           result = step(S(result), Val<u32>(distance));
           distance *= 2;
         });
  return result;
}

// Reduces within each plane, moves the planes' results to the cube's first units, and recurses on those. `units` is the
// number of units at this level, which folds to a constant when the kernel is compiled. `bound` is a host upper bound
// on it, which ends the recursion during tracing.
template <class S, class Op>
S reduce_by_planes(const Cells<S>& cells, const S& value, Val<u32> count, const Op& op, Val<u32> units, u64 bound) {
  const S part = reduce_plane(value, count, op);
  if (bound <= kNarrowestPlane) return part;
  const Val<u32> planes = parts_in(units, plane_dim());
  const auto across_planes = [&] {
    const Val<bool> gives = (unit_pos_plane() == 0) & (plane_pos() < planes);
    const S parts = cells.exchange(part, gives, plane_pos(), kiln::min(unit_pos(), planes - 1));
    return reduce_by_planes(cells, parts, parts_in(count, plane_dim()), op, planes, parts_in(bound, kNarrowestPlane));
  };
  return if_else(planes > 1, across_planes, [&] { return part; });
}

// Reduces the values of the cube's first `count` units. Only the first unit gets the result.
template <class S, class Op>
S reduce_units(const Cells<S>& cells, const S& value, Val<u32> count, const Op& op) {
  const auto without_planes = [&] {
    return double_up_in_cube(value, [&](const S& own, Val<u32> distance) -> S {
      return select(unit_pos() + distance < count, S(op(own, cells.from_unit(own, unit_pos() + distance))), own);
    });
  };
  return if_else(plane_dim() < kNarrowestPlane, without_planes,
                 [&] { return reduce_by_planes(cells, value, count, op, cube_dim(), cube_units()); });
}

template <class S, class Op>
S reduce_units(const S& value, Val<u32> count, const Op& op) {
  return reduce_units(Cells<S>(value), value, count, op);
}

// A struct's own `+` or `*` need not commute.
template <class Op, class S>
inline constexpr bool kCommutes = false;
template <class Op, class T>
inline constexpr bool kCommutes<Op, Val<T>> = kIsBuiltIn<Op>;

// Reduces the values of all the cube's units. Only the first unit is sure to get the result.
template <class S, class Op>
S reduce_cube(const S& value, const Op& op) {
  const Cells<S> cells(value);
  const auto otherwise = [&] { return reduce_units(cells, value, cube_dim(), op); };
  if constexpr (kCommutes<Op, S>) {
    return if_else(suits_rows(), [&] { return reduce_by_rows(cells, value, op); }, otherwise);
  } else {
    return if_else(suits_totals(), [&] { return reduce_by_totals(cells, value, op); }, otherwise);
  }
}

template <class S, class Op>
Scanned<S> scan_by_planes(const Cells<S>& cells, const S& value, const Op& op, Val<u32> units, u64 bound) {
  const S part = scan_plane(value, op);
  if (bound <= kNarrowestPlane) return {part, part};
  const Val<u32> planes = parts_in(units, plane_dim());
  const auto across_planes = [&]() -> Scanned<S> {
    const Val<bool> is_last = unit_pos() + 1 == kiln::min((plane_pos() + 1) * plane_dim(), units);
    const S totals = cells.exchange(part, is_last, plane_pos(), kiln::min(unit_pos(), planes - 1));
    const S running = scan_by_planes(cells, totals, op, planes, parts_in(bound, kNarrowestPlane)).inclusive;
    const S before = cells.exchange(running, unit_pos() < planes, unit_pos(), clamp(plane_pos(), 1, planes) - 1);
    return {select(plane_pos() > 0, S(op(before, part)), part), before};
  };
  return if_else(planes > 1, across_planes, [&] { return Scanned<S>{part, part}; });
}

template <class S, class Op>
Scanned<S> scan_units(const S& value, const Op& op) {
  const Cells<S> cells(value);
  const auto without_planes = [&]() -> Scanned<S> {
    const S inclusive = double_up_in_cube(value, [&](const S& own, Val<u32> distance) -> S {
      return select(unit_pos() >= distance, S(op(cells.from_unit(own, unit_pos() - distance), own)), own);
    });
    return {inclusive, cells.from_unit(inclusive, unit_pos() - 1)};
  };
  const auto with_planes = [&] {
    return if_else(
        suits_totals(), [&] { return scan_by_totals(cells, value, op); },
        [&] { return scan_by_planes(cells, value, op, cube_dim(), cube_units()); });
  };
  return if_else(plane_dim() < kNarrowestPlane, without_planes, with_planes);
}

}  // namespace detail

// Combines the values of all the cube's units with `op`, and returns the result to every unit. The result is uniform in
// the cube. Floats are summed pairwise.
template <class X, class Op = std::plus<>>
auto cube_reduce(const X& value, const Op& op = {}, kiln::detail::SourceLine at = {}) {
  const kiln::detail::CallSite site(at);
  const auto total = detail::reduce_cube(detail::widened<Op>(detail::snapshot(value)), op);
  return map_members(detail::narrowed<detail::SnapshotOf<X>>(total), []<class T>(const Val<T>& member) {
    const Shared<T> shared(1);
    if_(unit_pos() == 0, [&] { shared[0] = member; });
    return uniform_load(shared, 0);
  });
}

// Returns the values of units 0 to `unit_pos()`, inclusive, combined in that order with `op`.
template <class X, class Op = std::plus<>>
auto cube_inclusive_scan(const X& value, const Op& op = {}, kiln::detail::SourceLine at = {}) {
  const kiln::detail::CallSite site(at);
  const auto scanned = detail::scan_units(detail::widened<Op>(detail::snapshot(value)), op);
  return detail::narrowed<detail::SnapshotOf<X>>(scanned.inclusive);
}

// Returns `initial` combined, in order, with the values of the units before this one. The first unit gets `initial`.
template <class X, class Op = std::plus<>, class S = detail::SnapshotOf<X>>
S cube_exclusive_scan(const X& value, const std::type_identity_t<S>& initial, const Op& op = {},
                      kiln::detail::SourceLine at = {}) {
  const kiln::detail::CallSite site(at);
  using Work = decltype(detail::widened<Op>(initial));
  const detail::Scanned<Work> scanned = detail::scan_units(detail::widened<Op>(detail::snapshot(value)), op);
  const Work before = select(unit_pos_plane() > 0, detail::shuffled_up(scanned.inclusive, 1), scanned.before_plane);
  return select(unit_pos() > 0, detail::narrowed<S>(Work(op(detail::widened<Op>(initial), before))), initial);
}

}  // namespace kiln::library
