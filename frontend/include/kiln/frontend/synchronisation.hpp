#pragma once

#include <kiln/frontend/array.hpp>

// How units work together: barriers, atomics and plane operations.
namespace kiln {
namespace detail {

template <ir::Op kOp, class T>
Val<T> update_atomically(const Array<T>& array, const Index& index, std::initializer_list<Value> operands) {
  static_assert(!std::is_const_v<T>, "kiln: an atomic cannot change an Array<const T>");
  static_assert(!IsLine<T>, "kiln: an atomic takes an array of scalars, not of lines");
  check_domain<kOp, T>();
  return wrap<T>(atomic(kOp, element(Access::span(array), index), operands, index.at));
}

template <ir::Op kOp, class T>
using AtomicOperand = Operand<std::remove_const_t<T>, fit_of(kOp, 1)>;

template <ir::Op kOp, class X, class... Lane>
Val<TypeOf<X>> across_plane(const X& value, SourceLine at, const Lane&... lane) {
  return operate<kOp, TypeOf<X>>({value_of<TypeOf<X>>(value, at), lane.value...}, at);
}

}  // namespace detail

// A barrier: waits for all units of the cube, and makes their writes visible to each other. The whole cube must reach
// it, and a kernel for which kiln cannot prove that is refused.
inline void sync_cube(detail::SourceLine at = {}) { detail::apply(ir::Op::sync_cube, {}, at); }

// A barrier like `sync_cube`, for the units of one plane.
inline void sync_plane(detail::SourceLine at = {}) { detail::apply(ir::Op::sync_plane, {}, at); }

// Memory fences, which order accesses but do not wait. Suppose that unit A writes, passes a fence and then does an
// atomic operation. If unit B sees the result of that atomic and then passes a fence, B also sees A's writes.
// `fence_cube` promises this within a cube, and `fence_device` across the whole device.
inline void fence_cube(detail::SourceLine at = {}) { detail::apply(ir::Op::fence_cube, {}, at); }
inline void fence_device(detail::SourceLine at = {}) { detail::apply(ir::Op::fence_device, {}, at); }

// Reads an element of a shared array between two `sync_cube()` barriers. The result is known to be uniform in the cube,
// so a branch or a loop that contains a barrier may depend on it.
template <class T>
Val<std::remove_const_t<T>> uniform_load(const Array<T>& shared, detail::Index index) {
  return detail::wrap<std::remove_const_t<T>>(detail::uniform_load(detail::Access::span(shared), index));
}

// Atomic read-modify-write operations on `array[index]`. Each has relaxed memory order and returns the old value.
template <class T>
auto atomic_add(const Array<T>& array, detail::Index index, detail::AtomicOperand<ir::Op::atomic_add, T> value) {
  return detail::update_atomically<ir::Op::atomic_add>(array, index, {value.value});
}
template <class T>
auto atomic_sub(const Array<T>& array, detail::Index index, detail::AtomicOperand<ir::Op::atomic_sub, T> value) {
  return detail::update_atomically<ir::Op::atomic_sub>(array, index, {value.value});
}
template <class T>
auto atomic_min(const Array<T>& array, detail::Index index, detail::AtomicOperand<ir::Op::atomic_min, T> value) {
  return detail::update_atomically<ir::Op::atomic_min>(array, index, {value.value});
}
template <class T>
auto atomic_max(const Array<T>& array, detail::Index index, detail::AtomicOperand<ir::Op::atomic_max, T> value) {
  return detail::update_atomically<ir::Op::atomic_max>(array, index, {value.value});
}
template <class T>
auto atomic_and(const Array<T>& array, detail::Index index, detail::AtomicOperand<ir::Op::atomic_and, T> value) {
  return detail::update_atomically<ir::Op::atomic_and>(array, index, {value.value});
}
template <class T>
auto atomic_or(const Array<T>& array, detail::Index index, detail::AtomicOperand<ir::Op::atomic_or, T> value) {
  return detail::update_atomically<ir::Op::atomic_or>(array, index, {value.value});
}
template <class T>
auto atomic_xor(const Array<T>& array, detail::Index index, detail::AtomicOperand<ir::Op::atomic_xor, T> value) {
  return detail::update_atomically<ir::Op::atomic_xor>(array, index, {value.value});
}
template <class T>
auto atomic_swap(const Array<T>& array, detail::Index index, detail::AtomicOperand<ir::Op::atomic_swap, T> value) {
  return detail::update_atomically<ir::Op::atomic_swap>(array, index, {value.value});
}
template <class T>
auto atomic_compare_swap(const Array<T>& array, detail::Index index,
                         detail::AtomicOperand<ir::Op::atomic_compare_swap, T> expected,
                         detail::AtomicOperand<ir::Op::atomic_compare_swap, T> value) {
  return detail::update_atomically<ir::Op::atomic_compare_swap>(array, index, {expected.value, value.value});
}

// Reductions, scans and votes across a plane. The whole plane must reach each call. In a partial plane, only the units
// that exist take part.
template <detail::Number X>
auto plane_sum(const X& value, detail::SourceLine at = {}) {
  return detail::across_plane<ir::Op::plane_sum>(value, at);
}
template <detail::Number X>
auto plane_prod(const X& value, detail::SourceLine at = {}) {
  return detail::across_plane<ir::Op::plane_prod>(value, at);
}
template <detail::Number X>
auto plane_min(const X& value, detail::SourceLine at = {}) {
  return detail::across_plane<ir::Op::plane_min>(value, at);
}
template <detail::Number X>
auto plane_max(const X& value, detail::SourceLine at = {}) {
  return detail::across_plane<ir::Op::plane_max>(value, at);
}
template <detail::Number X>
auto plane_inclusive_sum(const X& value, detail::SourceLine at = {}) {
  return detail::across_plane<ir::Op::plane_inclusive_sum>(value, at);
}
template <detail::Number X>
auto plane_exclusive_sum(const X& value, detail::SourceLine at = {}) {
  return detail::across_plane<ir::Op::plane_exclusive_sum>(value, at);
}
template <detail::Number X>
auto plane_all(const X& value, detail::SourceLine at = {}) {
  return detail::across_plane<ir::Op::plane_all>(value, at);
}
template <detail::Number X>
auto plane_any(const X& value, detail::SourceLine at = {}) {
  return detail::across_plane<ir::Op::plane_any>(value, at);
}

// Returns a mask in which bit i is the vote of the plane's unit i.
inline Val<u64> plane_ballot(detail::Condition vote) {
  return detail::operate<ir::Op::plane_ballot, bool, u64>({vote.value}, vote.at);
}

// Returns true in the plane's first unit only.
inline Val<bool> plane_elect(detail::SourceLine at = {}) { return detail::operate<ir::Op::plane_elect, bool>({}, at); }

// Returns the value that unit `lane` of the plane holds, or the first unit's if there is no such unit. `lane` must be
// the same in the whole plane.
template <detail::Number X>
auto plane_broadcast(const X& value, detail::Operand<u32> lane) {
  return detail::across_plane<ir::Op::plane_broadcast>(value, lane.at, lane);
}

// Shuffles return the value that another unit of the plane holds, or the caller's own if there is no such unit. For the
// unit at `i = unit_pos_plane()`, the source is `lane`, `i ^ mask`, `i - distance` (up) or `i + distance` (down).
template <detail::Number X>
auto plane_shuffle(const X& value, detail::Operand<u32> lane) {
  return detail::across_plane<ir::Op::plane_shuffle>(value, lane.at, lane);
}
template <detail::Number X>
auto plane_shuffle_xor(const X& value, detail::Operand<u32, detail::Fit::wrapping> mask) {
  return detail::across_plane<ir::Op::plane_shuffle_xor>(value, mask.at, mask);
}
template <detail::Number X>
auto plane_shuffle_up(const X& value, detail::Operand<u32> distance) {
  return detail::across_plane<ir::Op::plane_shuffle_up>(value, distance.at, distance);
}
template <detail::Number X>
auto plane_shuffle_down(const X& value, detail::Operand<u32> distance) {
  return detail::across_plane<ir::Op::plane_shuffle_down>(value, distance.at, distance);
}

}  // namespace kiln
