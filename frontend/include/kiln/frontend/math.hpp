#pragma once

#include <kiln/frontend/std_math.hpp>
#include <kiln/frontend/value.hpp>

#include <limits>
#include <utility>

// Math functions for kernels. On a line, each works lane by lane. A function that <cmath> also has needs at least one
// traced operand, so that a call with only host numbers still goes to <cmath>. The other functions accept host numbers
// alone too, and then return a host number.
namespace kiln {
namespace detail {

template <ir::Op kOp, class... X>
auto compute(SourceLine at, const X&... operands) {
  using T = Common<X...>;
  using Result = std::conditional_t<info(kOp).form == ir::Form::classify, ShapedLike<T, bool>, T>;
  if constexpr (SomeTraced<X...>) {
    return operate<kOp, T, Result>({value_of<T>(operands, at, fit_of(kOp, 0))...}, at);
  } else {
    check_domain<kOp, T>();
    return number_from_bits<Result>(evaluate_on_host(kOp, kScalarOf<Result>, kScalarOf<T>, {operands...}, at));
  }
}

}  // namespace detail

template <detail::Traced A>
auto abs(const A& a, detail::SourceLine at = {}) {
  return detail::compute<ir::Op::abs>(at, a);
}

// If one operand is NaN, `min` and `max` return the other.
template <detail::Number A, detail::Number B>
auto min(const A& a, const B& b, detail::SourceLine at = {}) {
  return detail::compute<ir::Op::min>(at, a, b);
}
template <detail::Number A, detail::Number B>
auto max(const A& a, const B& b, detail::SourceLine at = {}) {
  return detail::compute<ir::Op::max>(at, a, b);
}
template <detail::Number A, detail::Number B, detail::Number C>
auto clamp(const A& value, const B& low, const C& high, detail::SourceLine at = {}) {
  return kiln::min(kiln::max(value, low, at), high, at);
}

// Returns a * b + c, rounded once.
template <class A, class B, class C>
  requires detail::SomeTraced<A, B, C>
auto fma(const A& a, const B& b, const C& c, detail::SourceLine at = {}) {
  return detail::compute<ir::Op::fma>(at, a, b, c);
}

template <detail::Traced A>
auto sqrt(const A& a, detail::SourceLine at = {}) {
  return detail::compute<ir::Op::sqrt>(at, a);
}
template <detail::Number A>
auto rsqrt(const A& a, detail::SourceLine at = {}) {
  return detail::compute<ir::Op::rsqrt>(at, a);
}
template <detail::Traced A>
auto exp(const A& a, detail::SourceLine at = {}) {
  return detail::compute<ir::Op::exp>(at, a);
}
template <detail::Traced A>
auto expm1(const A& a, detail::SourceLine at = {}) {
  return detail::compute<ir::Op::expm1>(at, a);
}
template <detail::Traced A>
auto log(const A& a, detail::SourceLine at = {}) {
  return detail::compute<ir::Op::log>(at, a);
}
template <detail::Traced A>
auto log1p(const A& a, detail::SourceLine at = {}) {
  return detail::compute<ir::Op::log1p>(at, a);
}
template <class A, class B>
  requires detail::SomeTraced<A, B>
auto pow(const A& a, const B& b, detail::SourceLine at = {}) {
  return detail::compute<ir::Op::pow>(at, a, b);
}
template <detail::Traced A>
auto sin(const A& a, detail::SourceLine at = {}) {
  return detail::compute<ir::Op::sin>(at, a);
}
template <detail::Traced A>
auto cos(const A& a, detail::SourceLine at = {}) {
  return detail::compute<ir::Op::cos>(at, a);
}
template <detail::Traced A>
auto tan(const A& a, detail::SourceLine at = {}) {
  return detail::compute<ir::Op::tan>(at, a);
}
template <class A, class B>
  requires detail::SomeTraced<A, B>
auto atan2(const A& a, const B& b, detail::SourceLine at = {}) {
  return detail::compute<ir::Op::atan2>(at, a, b);
}
template <detail::Traced A>
auto tanh(const A& a, detail::SourceLine at = {}) {
  return detail::compute<ir::Op::tanh>(at, a);
}
template <detail::Traced A>
auto erf(const A& a, detail::SourceLine at = {}) {
  return detail::compute<ir::Op::erf>(at, a);
}
template <detail::Traced A>
auto erfc(const A& a, detail::SourceLine at = {}) {
  return detail::compute<ir::Op::erfc>(at, a);
}
template <detail::Traced A>
auto asin(const A& a, detail::SourceLine at = {}) {
  return detail::compute<ir::Op::asin>(at, a);
}
template <detail::Traced A>
auto acos(const A& a, detail::SourceLine at = {}) {
  return detail::compute<ir::Op::acos>(at, a);
}
template <detail::Traced A>
auto atan(const A& a, detail::SourceLine at = {}) {
  return detail::compute<ir::Op::atan>(at, a);
}
template <detail::Traced A>
auto sinh(const A& a, detail::SourceLine at = {}) {
  return detail::compute<ir::Op::sinh>(at, a);
}
template <detail::Traced A>
auto cosh(const A& a, detail::SourceLine at = {}) {
  return detail::compute<ir::Op::cosh>(at, a);
}
template <detail::Traced A>
auto asinh(const A& a, detail::SourceLine at = {}) {
  return detail::compute<ir::Op::asinh>(at, a);
}
template <detail::Traced A>
auto acosh(const A& a, detail::SourceLine at = {}) {
  return detail::compute<ir::Op::acosh>(at, a);
}
template <detail::Traced A>
auto atanh(const A& a, detail::SourceLine at = {}) {
  return detail::compute<ir::Op::atanh>(at, a);
}
template <detail::Traced A>
auto exp2(const A& a, detail::SourceLine at = {}) {
  return detail::compute<ir::Op::exp2>(at, a);
}
template <detail::Traced A>
auto log2(const A& a, detail::SourceLine at = {}) {
  return detail::compute<ir::Op::log2>(at, a);
}
template <detail::Traced A>
auto log10(const A& a, detail::SourceLine at = {}) {
  return detail::compute<ir::Op::log10>(at, a);
}
template <detail::Traced A>
auto cbrt(const A& a, detail::SourceLine at = {}) {
  return detail::compute<ir::Op::cbrt>(at, a);
}
template <class A, class B>
  requires detail::SomeTraced<A, B>
auto hypot(const A& a, const B& b, detail::SourceLine at = {}) {
  return detail::compute<ir::Op::hypot>(at, a, b);
}
template <class A, class B>
  requires detail::SomeTraced<A, B>
auto fmod(const A& a, const B& b, detail::SourceLine at = {}) {
  return detail::compute<ir::Op::fmod>(at, a, b);
}
template <class A, class B>
  requires detail::SomeTraced<A, B>
auto copysign(const A& a, const B& b, detail::SourceLine at = {}) {
  return detail::compute<ir::Op::copysign>(at, a, b);
}

template <detail::Traced A>
auto floor(const A& a, detail::SourceLine at = {}) {
  return detail::compute<ir::Op::floor>(at, a);
}
template <detail::Traced A>
auto ceil(const A& a, detail::SourceLine at = {}) {
  return detail::compute<ir::Op::ceil>(at, a);
}
template <detail::Traced A>
auto trunc(const A& a, detail::SourceLine at = {}) {
  return detail::compute<ir::Op::trunc>(at, a);
}
// Rounds to the nearest integer. Unlike in `std::round`, a tie goes to the even neighbour.
template <detail::Traced A>
auto round(const A& a, detail::SourceLine at = {}) {
  return detail::compute<ir::Op::round>(at, a);
}

template <detail::Number A>
auto is_nan(const A& a, detail::SourceLine at = {}) {
  return detail::compute<ir::Op::is_nan>(at, a);
}
template <detail::Number A>
auto is_inf(const A& a, detail::SourceLine at = {}) {
  return detail::compute<ir::Op::is_inf>(at, a);
}

template <detail::Number A>
auto popcount(const A& a, detail::SourceLine at = {}) {
  return detail::compute<ir::Op::popcount>(at, a);
}
template <detail::Number A>
auto leading_zeros(const A& a, detail::SourceLine at = {}) {
  return detail::compute<ir::Op::leading_zeros>(at, a);
}
template <detail::Number A>
auto trailing_zeros(const A& a, detail::SourceLine at = {}) {
  return detail::compute<ir::Op::trailing_zeros>(at, a);
}
template <detail::Number A>
auto reverse_bits(const A& a, detail::SourceLine at = {}) {
  return detail::compute<ir::Op::reverse_bits>(at, a);
}
// Returns the upper half of the double-width product.
template <detail::Number A, detail::Number B>
auto mul_hi(const A& a, const B& b, detail::SourceLine at = {}) {
  return detail::compute<ir::Op::mul_hi>(at, a, b);
}

// Saturating integer arithmetic: a result that does not fit becomes the type's least or greatest value.
template <detail::Number A, detail::Number B>
auto saturating_add(const A& a, const B& b, detail::SourceLine at = {}) {
  return detail::compute<ir::Op::saturating_add>(at, a, b);
}
template <detail::Number A, detail::Number B>
auto saturating_sub(const A& a, const B& b, detail::SourceLine at = {}) {
  return detail::compute<ir::Op::saturating_sub>(at, a, b);
}
template <detail::Number A, detail::Number B>
auto saturating_mul(const A& a, const B& b, detail::SourceLine at = {}) {
  return detail::compute<ir::Op::saturating_mul>(at, a, b);
}
// Converts an integer to another integer type, clamping it to that type's range.
template <class To, detail::Traced A>
auto saturating_cast(const A& a, detail::SourceLine at = {}) {
  using From = std::numeric_limits<detail::LaneOf<detail::TypeOf<A>>>;
  using Limits = std::numeric_limits<detail::LaneOf<To>>;
  static_assert(From::is_integer && Limits::is_integer && From::digits > 1 && Limits::digits > 1,
                "kiln: saturating_cast is between integers: cast<T>() of a float saturates already");
  constexpr auto kLow =
      std::cmp_less(From::min(), Limits::min()) ? static_cast<decltype(From::min())>(Limits::min()) : From::min();
  constexpr auto kHigh =
      std::cmp_less(Limits::max(), From::max()) ? static_cast<decltype(From::max())>(Limits::max()) : From::max();
  return cast<To>(kiln::clamp(a, kLow, kHigh, at), at);
}

// Returns `sum` plus the dot product of a's four bytes with b's. The bytes are signed in an i32, and unsigned in a u32.
template <detail::Number A, detail::Number B, detail::Number C>
auto packed_dot(const A& a, const B& b, const C& sum, detail::SourceLine at = {}) {
  return detail::compute<ir::Op::packed_dot>(at, a, b, sum);
}

}  // namespace kiln
