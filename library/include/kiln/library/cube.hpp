#pragma once

#include <kiln/library/detail/machine.hpp>
#include <kiln/library/detail/plane.hpp>
#include <kiln/library/operators.hpp>

// Reductions and scans across a cube, for use in a kernel. The whole cube must reach them. A value is a `Val` or a
// struct of them, and the operator need only be associative.
namespace kiln::library {
namespace detail {

inline constexpr u32 kLargestCube = 1024;

// What a variable or an element holds now, as a `Val` or a struct of them.
template <class X>
auto snapshot(const X& value) {
  return map_members(value, std::identity{});
}

template <class T>
Shared<T> cells_for(const Val<T>& /*sample*/, u32 count) {
  return Shared<T>(count);
}

// Those units that give put their value in a cell, and then every unit takes one.
template <class S>
S exchange(const S& value, u32 cells, Val<bool> gives, Val<u32> to, Val<u32> from) {
  return map_members(value, [&](const auto& member) {
    const auto shared = cells_for(member, cells);
    if_(gives, [&] { shared[to] = member; });
    sync_cube();
    const Val taken = shared[from];
    sync_cube();
    return taken;
  });
}

// The value of another unit, by way of shared memory.
template <class S>
S from_unit(const S& value, Val<u32> unit) {
  return exchange(value, kLargestCube, true, unit_pos(), kiln::min(unit, cube_dim() - 1));
}

// As `double_up`, for the distances within a cube.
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

// Each level brings the planes' results to the first units. `units` is a constant once the kernel is compiled.
template <class S, class Op>
S reduce_by_planes(const S& value, Val<u32> count, const Op& op, Val<u32> units, u32 bound) {
  const S part = reduce_plane(value, count, op);
  if (bound <= kNarrowestPlane) return part;
  const u32 cells = bound / kNarrowestPlane;
  const Val<u32> planes = parts_in(units, plane_dim());
  const auto across_planes = [&] {
    const Val<bool> gives = (unit_pos_plane() == 0) & (plane_pos() < planes);
    const S parts = exchange(part, cells, gives, plane_pos(), kiln::min(unit_pos(), planes - 1));
    return reduce_by_planes(parts, parts_in(count, plane_dim()), op, planes, cells);
  };
  return if_else(planes > 1, across_planes, [&] { return part; });
}

// The first unit gets the result of the first `count`. The cube has at most `bound` units.
template <class S, class Op>
S reduce_units(const S& value, Val<u32> count, const Op& op, u32 bound = kLargestCube) {
  const auto without_planes = [&] {
    return double_up_in_cube(value, [&](const S& own, Val<u32> distance) -> S {
      return select(unit_pos() + distance < count, S(op(own, from_unit(own, unit_pos() + distance))), own);
    });
  };
  return if_else(plane_dim() < kNarrowestPlane, without_planes,
                 [&] { return reduce_by_planes(value, count, op, cube_dim(), bound); });
}

template <class S>
struct Scanned {
  S inclusive;
  S before_plane;  // Means nothing in the first plane.
};

template <class S, class Op>
Scanned<S> scan_by_planes(const S& value, const Op& op, Val<u32> units, u32 bound) {
  const S part = scan_plane(value, op);
  if (bound <= kNarrowestPlane) return {part, part};
  const u32 cells = bound / kNarrowestPlane;
  const Val<u32> planes = parts_in(units, plane_dim());
  const auto across_planes = [&]() -> Scanned<S> {
    const Val<bool> is_last = unit_pos() + 1 == kiln::min((plane_pos() + 1) * plane_dim(), units);
    const S totals = exchange(part, cells, is_last, plane_pos(), kiln::min(unit_pos(), planes - 1));
    const S running = scan_by_planes(totals, op, planes, cells).inclusive;
    const S before = exchange(running, cells, unit_pos() < planes, unit_pos(), clamp(plane_pos(), 1, planes) - 1);
    return {select(plane_pos() > 0, S(op(before, part)), part), before};
  };
  return if_else(planes > 1, across_planes, [&] { return Scanned<S>{part, part}; });
}

template <class S, class Op>
Scanned<S> scan_units(const S& value, const Op& op) {
  const auto without_planes = [&]() -> Scanned<S> {
    const S inclusive = double_up_in_cube(value, [&](const S& own, Val<u32> distance) -> S {
      return select(unit_pos() >= distance, S(op(from_unit(own, unit_pos() - distance), own)), own);
    });
    return {inclusive, from_unit(inclusive, unit_pos() - 1)};
  };
  return if_else(plane_dim() < kNarrowestPlane, without_planes,
                 [&] { return scan_by_planes(value, op, cube_dim(), kLargestCube); });
}

}  // namespace detail

// Every unit gets the result, which is uniform in the cube. A float sum is pairwise.
template <class X, class Op = std::plus<>>
auto cube_reduce(const X& value, const Op& op = {}) {
  return map_members(detail::reduce_units(detail::snapshot(value), cube_dim(), op), [](const auto& member) {
    const auto shared = detail::cells_for(member, 1);
    if_(unit_pos() == 0, [&] { shared[0] = member; });
    return uniform_load(shared, 0);
  });
}

// Combines the values of the units up to this one, in the order of `unit_pos()`.
template <class X, class Op = std::plus<>>
auto cube_inclusive_scan(const X& value, const Op& op = {}) {
  return detail::scan_units(detail::snapshot(value), op).inclusive;
}

// Combines `initial` and the values of the units before this one.
template <class X, class Op = std::plus<>, class S = decltype(detail::snapshot(std::declval<X>()))>
S cube_exclusive_scan(const X& value, const std::type_identity_t<S>& initial, const Op& op = {}) {
  const detail::Scanned<S> scanned = detail::scan_units(detail::snapshot(value), op);
  const S before = select(unit_pos_plane() > 0, detail::shuffled_up(scanned.inclusive, 1), scanned.before_plane);
  return select(unit_pos() > 0, S(op(initial, before)), initial);
}

}  // namespace kiln::library
