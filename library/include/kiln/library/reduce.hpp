#pragma once

#include <kiln/library/detail/reduce_kernels.hpp>
#include <kiln/library/map.hpp>

#include <limits>

// Each reduction has two forms. One reduces a whole buffer, waits for the result and returns it to the host. The other
// enqueues the reduction of one axis of a tensor into `out`, which either lacks that axis or has size 1 along it. A
// negative axis counts from the end.
namespace kiln::library {
namespace detail {

template <class T>
Wide<T> greatest() {
  using Limits = std::numeric_limits<Wide<T>>;
  return Limits::has_infinity ? Limits::infinity() : Limits::max();
}

template <class T>
Wide<T> least() {
  if constexpr (kIsFloat<T>) return -greatest<T>();
  return std::numeric_limits<Wide<T>>::lowest();
}

template <class In, class Out>
Call reducing_call(std::string_view name, const TensorHandle<In>& in, const TensorHandle<Out>& out) {
  return {name, {operand("in", in, out)}, operand("out", out)};
}

// Checks a call, and then runs `reduce(axis, in, out)`. If the input is empty, it fills `out` with `if_empty` instead.
template <class Out, class Empty, class Reduce>
void reduce_rows(const Client& client, const Call& call, i64 axis, const TensorHandle<Out>& out, Empty if_empty,
                 const Reduce& reduce) {
  const u32 dim = call.checked_axis(axis);
  const Operand to = reduced_output(call, dim);
  const Operand& from = call.inputs()[0];
  call.check_apart(from);
  if (from.shape.elements() == 0) return map(client, out, Unchanged{}, if_empty);
  reduce(dim, from, to);
}

template <class In, class Out, class F, class Work = Working<F, In, Out>>
void reduce_axis(const Client& client, const Call& call, const TensorHandle<In>& in, i64 axis,
                 const TensorHandle<Out>& out, F op, std::type_identity_t<Work> if_empty, bool starts_with_it = false) {
  reduce_rows(client, call, axis, out, if_empty, [&](u32 dim, const Operand& from, const Operand& to) {
    reduce_levels(client, dim, from, in.buffer, to, out.buffer, op,
                  starts_with_it ? std::optional(if_empty) : std::nullopt);
  });
}

template <class In, class Index>
void find_along(const Client& client, bool wants_greatest, const TensorHandle<In>& in, i64 axis,
                const TensorHandle<Index>& out) {
  static_assert(std::is_integral_v<Index> && sizeof(Index) >= sizeof(u32), "kiln: an index has 32 or 64 bits");
  run_call([&] {
    const auto find = [&](u32 dim, const Operand& from, const Operand& to) {
      find_levels(client, dim, wants_greatest, from, in.buffer, std::nullopt, to, out.buffer);
    };
    reduce_rows(client, reducing_call(wants_greatest ? "argmax" : "argmin", in, out), axis, out, Index{0}, find);
  });
}

template <class T, class Reduce>
T host_result(const Client& client, const Reduce& reduce) {
  const TensorHandle<T> out{client.empty<T>(1), {}};
  reduce(out);
  return client.download(out.buffer)[0];
}

}  // namespace detail

// Combines `initial` and the elements along `axis` with `op`, in the type of `out`. The operator must be associative,
// but need not be commutative. `std::plus<>`, `Minimum` and `Maximum` are among those known to commute, and run faster.
template <class In, class Out, class F, kiln::detail::HostNumber Initial = Out>
void reduce(const Client& client, const TensorHandle<In>& in, i64 axis, const TensorHandle<Out>& out, Initial initial,
            F op) {
  detail::run_call([&] {
    const detail::Call call = detail::reducing_call("reduce", in, out);
    detail::reduce_axis(client, call, in, axis, out, op, detail::checked_number<Out>(call, "initial", initial), true);
  });
}

// Sums along `axis`, pairwise. Integers are added in the type of `out`. Floats are added in f32, or in f64 if either
// tensor holds f64, and overflow only if the whole sum does. The same call on the same device always gives the same
// bits.
template <class In, class Out>
void sum(const Client& client, const TensorHandle<In>& in, i64 axis, const TensorHandle<Out>& out) {
  detail::run_call(
      [&] { detail::reduce_axis(client, detail::reducing_call("sum", in, out), in, axis, out, std::plus<>{}, 0); });
}

// `min` and `max` find the least and the greatest element along `axis`, or NaN if any element is NaN. For an empty
// axis, `min` gives the type's greatest value and `max` its least, which for a float are the infinities.
template <class T>
void min(const Client& client, const TensorHandle<T>& in, i64 axis, const TensorHandle<T>& out) {
  detail::run_call([&] {
    detail::reduce_axis(client, detail::reducing_call("min", in, out), in, axis, out, Minimum{}, detail::greatest<T>());
  });
}

template <class T>
void max(const Client& client, const TensorHandle<T>& in, i64 axis, const TensorHandle<T>& out) {
  detail::run_call([&] {
    detail::reduce_axis(client, detail::reducing_call("max", in, out), in, axis, out, Maximum{}, detail::least<T>());
  });
}

// `argmin` and `argmax` find the index of the first least or greatest element along `axis`, or of the first NaN if
// there is one. For an empty axis they give 0.
template <class T, class Index>
void argmin(const Client& client, const TensorHandle<T>& in, i64 axis, const TensorHandle<Index>& out) {
  detail::find_along(client, false, in, axis, out);
}

template <class T, class Index>
void argmax(const Client& client, const TensorHandle<T>& in, i64 axis, const TensorHandle<Index>& out) {
  detail::find_along(client, true, in, axis, out);
}

// The overloads from here on reduce a whole buffer, and wait for the result.
template <class T, class F, kiln::detail::HostNumber Initial = T>
T reduce(const Client& client, const Buffer<T>& in, Initial initial, F op) {
  return detail::host_result<T>(
      client, [&](const auto& out) { library::reduce(client, detail::as_tensor(in), 0, out, initial, op); });
}

// The sum has the elements' type, unless the caller names another: `sum<u64>(client, bytes)`.
template <class Result = void, class T>
auto sum(const Client& client, const Buffer<T>& in) {
  return detail::host_result<std::conditional_t<std::is_void_v<Result>, T, Result>>(
      client, [&](const auto& out) { library::sum(client, detail::as_tensor(in), 0, out); });
}

template <class T>
T min(const Client& client, const Buffer<T>& in) {
  return detail::host_result<T>(client, [&](const auto& out) { library::min(client, detail::as_tensor(in), 0, out); });
}

template <class T>
T max(const Client& client, const Buffer<T>& in) {
  return detail::host_result<T>(client, [&](const auto& out) { library::max(client, detail::as_tensor(in), 0, out); });
}

template <class T>
u64 argmin(const Client& client, const Buffer<T>& in) {
  return detail::host_result<u32>(client, [&](const auto& out) { argmin(client, detail::as_tensor(in), 0, out); });
}

template <class T>
u64 argmax(const Client& client, const Buffer<T>& in) {
  return detail::host_result<u32>(client, [&](const auto& out) { argmax(client, detail::as_tensor(in), 0, out); });
}

}  // namespace kiln::library
