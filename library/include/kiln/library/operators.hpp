#pragma once

#include <kiln/kiln.hpp>

#include <functional>
#include <type_traits>

namespace kiln::library {
namespace detail {

template <class T>
inline constexpr bool kIsFloat = !std::is_integral_v<T>;

// The type in which sums of T are accumulated: f32 for a small float, and otherwise T.
template <class T>
using Wide = std::conditional_t<std::is_arithmetic_v<T>, T, f32>;

// The type in which a function of these float types computes.
template <class... T>
using WidestFloat = std::conditional_t<(std::is_same_v<T, f64> || ...), f64, f32>;

template <class T>
Val<bool> is_missing(const Val<T>& value) {
  if constexpr (kIsFloat<T>) {
    return is_nan(value);
  } else {
    return false;
  }
}

}  // namespace detail

// `Minimum` and `Maximum` are operators for reductions and scans. Unlike `kiln::min` and `kiln::max`, they return NaN
// if either operand is NaN.
struct Minimum {
  template <class T>
  Val<T> operator()(const Val<T>& a, const Val<T>& b) const {
    return select((a < b) | detail::is_missing(a), a, b);
  }
};

struct Maximum {
  template <class T>
  Val<T> operator()(const Val<T>& a, const Val<T>& b) const {
    return select((a > b) | detail::is_missing(a), a, b);
  }
};

namespace detail {

// Whether F is one of the operators that are known to be commutative, which run faster. Any other operator gets its
// operands in their original order, and in the output's type.
template <class F>
inline constexpr bool kIsBuiltIn =
    std::is_same_v<F, std::plus<>> || std::is_same_v<F, std::multiplies<>> || std::is_same_v<F, std::bit_and<>> ||
    std::is_same_v<F, std::bit_or<>> || std::is_same_v<F, std::bit_xor<>> || std::is_same_v<F, Minimum> ||
    std::is_same_v<F, Maximum>;

template <class F, class In, class Out>
using Working = std::conditional_t<kIsBuiltIn<F> && kIsFloat<Out>, WidestFloat<In, Out>, Out>;

template <class F, class Work>
inline constexpr bool kAddsFloats = std::is_same_v<F, std::plus<>> && kIsFloat<Work>;

// Wraps the user's function so that it can be passed as a kernel's parameter.
template <class F>
class Function {
  static_assert(std::is_empty_v<F> || std::is_function_v<std::remove_pointer_t<F>>,
                "kiln: give a function, or a lambda that captures nothing. Pass other values as inputs.");

 public:
  Function(F function) : function_(function) {}

  template <class... X>
  auto operator()(const X&... operands) const {
    return Val(function_(operands...));
  }

  void register_with(KernelLauncher& launcher) const {
    if constexpr (std::is_pointer_v<F>) launcher.add_key(function_, "function");
  }

 private:
  F function_;
};

}  // namespace detail
}  // namespace kiln::library

template <class F>
struct kiln::ParameterTraits<kiln::library::detail::Function<F>> {
  using Argument = library::detail::Function<F>;
  static Argument trace(ParameterReader& /*reader*/, const Argument& function) { return function; }
};
