#pragma once

#include <kiln/frontend/value.hpp>
#include <kiln/ir/evaluate.hpp>

// Each function works lane by lane. One that the C library also has needs a traced operand, and leaves host numbers to
// that library. The others give a host number for host numbers.
namespace kiln {
namespace detail {

template <ir::Op kOp, class... X>
auto compute(SourceLine at, const X&... operands) {
  using T = Common<X...>;
  using Result = std::conditional_t<info(kOp).form == ir::Form::classify, ShapedLike<T, bool>, T>;
  if constexpr (SomeTraced<X...>) {
    return operate<kOp, T, Result>({value_of<T>(operands, at)...}, at);
  } else {
    check_domain<kOp, T>();
    return number_from_bits<Result>(
        ir::evaluate(kOp, kScalarOf<Result>, kScalarOf<T>, bits_of(static_cast<T>(operands))...));
  }
}

}  // namespace detail

template <detail::Traced A>
auto abs(const A& a, detail::SourceLine at = {}) {
  return detail::compute<ir::Op::abs>(at, a);
}

// Where one operand is NaN, these give the other.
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

// a * b + c, rounded once.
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
// Ties go to the even neighbour.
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
// The upper half of the double-width product.
template <detail::Number A, detail::Number B>
auto mul_hi(const A& a, const B& b, detail::SourceLine at = {}) {
  return detail::compute<ir::Op::mul_hi>(at, a, b);
}

}  // namespace kiln
