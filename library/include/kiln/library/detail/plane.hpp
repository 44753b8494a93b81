#pragma once

#include <kiln/kiln.hpp>

// Reductions and scans of a plane, for any associative operator. A value is a `Val` or a struct of them.
namespace kiln::library::detail {

inline constexpr u32 kWidestPlane = 64;

template <class S>
S shuffled_up(const S& value, u32 distance) {
  return map_members(value, [&](const auto& member) { return plane_shuffle_up(member, distance); });
}

// Replaces `value` by `step(value, distance)` for the distances 1, 2, 4 and so on below the plane's width. The width is
// unknown during tracing, so each step is under an `if_`, which folds when the kernel is compiled.
template <class S, class Step>
S double_up(const S& value, const Step& step) {
  Var result = value;
  for (u32 distance = 1; distance < kWidestPlane; distance *= 2) {
    if_(distance < plane_dim(), [&] { result = step(S(result), distance); });
  }
  return result;
}

// Reduces within each plane, and leaves the result in the plane's first unit. Only the cube's first `count` units take
// part.
template <class S, class Op>
S reduce_plane(const S& value, Val<u32> count, const Op& op) {
  return double_up(value, [&](const S& own, u32 distance) -> S {
    const S next = map_members(own, [&](const auto& member) { return plane_shuffle_down(member, distance); });
    return select(unit_pos() + distance < count, S(op(own, next)), own);
  });
}

template <class S, class Op>
S scan_plane(const S& value, const Op& op) {
  return double_up(value, [&](const S& own, u32 distance) -> S {
    return select(unit_pos_plane() >= distance, S(op(shuffled_up(own, distance), own)), own);
  });
}

}  // namespace kiln::library::detail
