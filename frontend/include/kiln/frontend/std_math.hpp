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

// NOLINTBEGIN(*-std-namespace-modification,*-macro-usage,*-identifier-naming,cert-dcl58-cpp): a qualified call looks
// nowhere else.
#define KILN_REFUSE_unary(name) float name(kiln::detail::TracedInStd);
#define KILN_REFUSE_binary(name)                                   \
  float name(kiln::detail::TracedInStd, kiln::detail::OtherInStd); \
  float name(kiln::detail::HostInStd, kiln::detail::TracedInStd);

namespace std {

// clang-format off
#define KILN_MATH(name, form) KILN_REFUSE_##form(name)
#include <kiln/ir/ops.def>
KILN_REFUSE_unary(abs) KILN_REFUSE_unary(fabs) KILN_REFUSE_unary(sqrt) KILN_REFUSE_unary(isnan) KILN_REFUSE_unary(isinf)
KILN_REFUSE_unary(floor) KILN_REFUSE_unary(ceil) KILN_REFUSE_unary(round) KILN_REFUSE_unary(trunc)
KILN_REFUSE_binary(fmin) KILN_REFUSE_binary(fmax)
float fma(kiln::detail::TracedInStd, kiln::detail::OtherInStd, kiln::detail::OtherInStd);
float fma(kiln::detail::HostInStd, kiln::detail::TracedInStd, kiln::detail::OtherInStd);
// clang-format on

}  // namespace std

#undef KILN_REFUSE_unary
#undef KILN_REFUSE_binary
// NOLINTEND(*-std-namespace-modification,*-macro-usage,*-identifier-naming,cert-dcl58-cpp)
