#pragma once

#include <kiln/frontend/traits.hpp>

// Gives `std::sqrt(x)` of a traced value one line of explanation, in place of a list of candidates. These overloads
// need a conversion, so kiln's own functions win wherever both are visible, and they take no call that compiles
// without them.
namespace kiln::detail {

struct TracedInStd {
  template <Traced X>
  TracedInStd(const X& /*value*/) {
    static_assert(kNever<X>,
                  "kiln: a function of std:: cannot take a traced value: call kiln's, as in sqrt(x) or abs(x)");
  }
};

// Any other operand. It has no message, so that a call gives only one.
struct OtherInStd {
  template <Number X>
  OtherInStd(const X& /*value*/) {}
};

struct HostInStd {
  template <HostNumber X>
  HostInStd(const X& /*value*/) {}
};

}  // namespace kiln::detail

// NOLINTBEGIN(*-std-namespace-modification,*-macro-usage,cert-dcl58-cpp): a qualified call looks nowhere else.
#define KILN_REFUSE_UNARY(name) float name(kiln::detail::TracedInStd);
#define KILN_REFUSE_BINARY(name)                                   \
  float name(kiln::detail::TracedInStd, kiln::detail::OtherInStd); \
  float name(kiln::detail::HostInStd, kiln::detail::TracedInStd);

namespace std {

// clang-format off
KILN_REFUSE_UNARY(abs) KILN_REFUSE_UNARY(fabs) KILN_REFUSE_UNARY(sqrt) KILN_REFUSE_UNARY(cbrt)
KILN_REFUSE_UNARY(exp) KILN_REFUSE_UNARY(exp2) KILN_REFUSE_UNARY(expm1)
KILN_REFUSE_UNARY(log) KILN_REFUSE_UNARY(log2) KILN_REFUSE_UNARY(log10) KILN_REFUSE_UNARY(log1p)
KILN_REFUSE_UNARY(sin) KILN_REFUSE_UNARY(cos) KILN_REFUSE_UNARY(tan)
KILN_REFUSE_UNARY(asin) KILN_REFUSE_UNARY(acos) KILN_REFUSE_UNARY(atan)
KILN_REFUSE_UNARY(sinh) KILN_REFUSE_UNARY(cosh) KILN_REFUSE_UNARY(tanh)
KILN_REFUSE_UNARY(asinh) KILN_REFUSE_UNARY(acosh) KILN_REFUSE_UNARY(atanh)
KILN_REFUSE_UNARY(erf) KILN_REFUSE_UNARY(erfc) KILN_REFUSE_UNARY(isnan) KILN_REFUSE_UNARY(isinf)
KILN_REFUSE_UNARY(floor) KILN_REFUSE_UNARY(ceil) KILN_REFUSE_UNARY(round) KILN_REFUSE_UNARY(trunc)
KILN_REFUSE_BINARY(pow) KILN_REFUSE_BINARY(atan2) KILN_REFUSE_BINARY(hypot) KILN_REFUSE_BINARY(fmod)
KILN_REFUSE_BINARY(fmin) KILN_REFUSE_BINARY(fmax) KILN_REFUSE_BINARY(copysign)
float fma(kiln::detail::TracedInStd, kiln::detail::OtherInStd, kiln::detail::OtherInStd);
float fma(kiln::detail::HostInStd, kiln::detail::TracedInStd, kiln::detail::OtherInStd);
// clang-format on

}  // namespace std

#undef KILN_REFUSE_UNARY
#undef KILN_REFUSE_BINARY
// NOLINTEND(*-std-namespace-modification,*-macro-usage,cert-dcl58-cpp)
