#pragma once

#include <kiln/frontend/value.hpp>

// Reductions of a line's lanes to one scalar. Every device uses the same order, so a float sum rounds the same way
// everywhere: neighbouring lanes are combined first, then neighbouring pairs, and so on.
namespace kiln {
namespace detail {

template <ir::Op kOp, class X>
Val<LaneOf<TypeOf<X>>> across_line(const X& line, SourceLine at) {
  check_domain<kOp, TypeOf<X>>();
  static_assert(info(kOp).domain != ir::Domain::logical || kLaneType<TypeOf<X>>.is_bool(),
                "kiln: this operation takes bools");
  return wrap<LaneOf<TypeOf<X>>>(reduce_line(kOp, value_of<TypeOf<X>>(line, at), at));
}

}  // namespace detail

template <detail::Traced X>
auto line_sum(const X& line, detail::SourceLine at = {}) {
  return detail::across_line<ir::Op::add>(line, at);
}
template <detail::Traced X>
auto line_prod(const X& line, detail::SourceLine at = {}) {
  return detail::across_line<ir::Op::mul>(line, at);
}
template <detail::Traced X>
auto line_min(const X& line, detail::SourceLine at = {}) {
  return detail::across_line<ir::Op::min>(line, at);
}
template <detail::Traced X>
auto line_max(const X& line, detail::SourceLine at = {}) {
  return detail::across_line<ir::Op::max>(line, at);
}
template <detail::Traced X>
auto line_all(const X& line, detail::SourceLine at = {}) {
  return detail::across_line<ir::Op::bit_and>(line, at);
}
template <detail::Traced X>
auto line_any(const X& line, detail::SourceLine at = {}) {
  return detail::across_line<ir::Op::bit_or>(line, at);
}

// Returns the dot product of two lines.
template <class A, class B>
  requires detail::SomeTraced<A, B>
auto line_dot(const A& a, const B& b, detail::SourceLine at = {}) {
  using T = detail::Common<A, B>;
  constexpr detail::Fit kFit = detail::fit_of(ir::Op::mul, 0);
  return line_sum(
      detail::operate<ir::Op::mul, T>({detail::value_of<T>(a, at, kFit), detail::value_of<T>(b, at, kFit)}, at), at);
}

}  // namespace kiln
