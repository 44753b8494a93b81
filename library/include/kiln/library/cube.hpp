#pragma once

#include <kiln/library/detail/machine.hpp>
#include <kiln/library/detail/plane.hpp>
#include <kiln/library/operators.hpp>

// Reductions and scans across a cube, for use in a kernel. The whole cube must reach them. A value is a `Val` or a
// struct of them, and the operator need only be associative.
namespace kiln::library {
namespace detail {

inline constexpr u32 kNarrowestPlane = 4;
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

// The first unit gets the result of the first `count`. That is at most `units`, which is a constant once the kernel
// is compiled, and at most `bound`. Each level brings the planes' results to the first units.
template <class S, class Op>
S reduce_units(const S& value, Val<u32> count, const Op& op, Val<u32> units = cube_dim(), u32 bound = kLargestCube) {
  const S part = reduce_plane(value, count, op);
  if (bound <= kNarrowestPlane) return part;
  const u32 cells = bound / kNarrowestPlane;
  const Val<u32> planes = parts_in(units, plane_dim());
  const auto across_planes = [&] {
    const Val<bool> gives = (unit_pos_plane() == 0) & (plane_pos() < planes);
    const S parts = exchange(part, cells, gives, plane_pos(), kiln::min(unit_pos(), planes - 1));
    return reduce_units(parts, parts_in(count, plane_dim()), op, planes, cells);
  };
  return if_else(planes > 1, across_planes, [&] { return part; });
}

template <class S>
struct Scanned {
  S inclusive;
  S before_plane;  // Means nothing in the first plane.
};

template <class S, class Op>
Scanned<S> scan_units(const S& value, const Op& op, Val<u32> units = cube_dim(), u32 bound = kLargestCube) {
  const S part = scan_plane(value, op);
  if (bound <= kNarrowestPlane) return {part, part};
  const u32 cells = bound / kNarrowestPlane;
  const Val<u32> planes = parts_in(units, plane_dim());
  const auto across_planes = [&]() -> Scanned<S> {
    const Val<bool> is_last = unit_pos() + 1 == kiln::min((plane_pos() + 1) * plane_dim(), units);
    const S totals = exchange(part, cells, is_last, plane_pos(), kiln::min(unit_pos(), planes - 1));
    const S running = scan_units(totals, op, planes, cells).inclusive;
    const S before = exchange(running, cells, unit_pos() < planes, unit_pos(), clamp(plane_pos(), 1, planes) - 1);
    return {select(plane_pos() > 0, S(op(before, part)), part), before};
  };
  return if_else(planes > 1, across_planes, [&] { return Scanned<S>{part, part}; });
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
