#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>
#include <random>
#include <string_view>
#include <type_traits>
#include <vector>

// How the math functions' accuracy is measured, for the tests and for `kiln_accuracy`.
namespace kiln::math_reference {

// At least 11 bits wider than T on x86-64 and AArch64, so the C library's own error does not show.
template <class T>
using Exact = std::conditional_t<std::is_same_v<T, float>, double, long double>;

template <class T>
struct Reference {
  std::string_view name;
  int arity;
  Exact<T> (*exact)(Exact<T>, Exact<T>);
};

template <class T, class E = Exact<T>>
inline constexpr std::array<Reference<T>, 29> kReferences{{
    {"sqrt", 1, [](E a, E) { return std::sqrt(a); }},
    {"rsqrt", 1, [](E a, E) { return 1 / std::sqrt(a); }},
    {"exp", 1, [](E a, E) { return std::exp(a); }},
    {"expm1", 1, [](E a, E) { return std::expm1(a); }},
    {"log", 1, [](E a, E) { return std::log(a); }},
    {"log1p", 1, [](E a, E) { return std::log1p(a); }},
    {"pow", 2, [](E a, E b) { return std::pow(a, b); }},
    {"sin", 1, [](E a, E) { return std::sin(a); }},
    {"cos", 1, [](E a, E) { return std::cos(a); }},
    {"tan", 1, [](E a, E) { return std::tan(a); }},
    {"atan2", 2, [](E a, E b) { return std::atan2(a, b); }},
    {"tanh", 1, [](E a, E) { return std::tanh(a); }},
    {"erf", 1, [](E a, E) { return std::erf(a); }},
    {"erfc", 1, [](E a, E) { return std::erfc(a); }},
    {"asin", 1, [](E a, E) { return std::asin(a); }},
    {"acos", 1, [](E a, E) { return std::acos(a); }},
    {"atan", 1, [](E a, E) { return std::atan(a); }},
    {"sinh", 1, [](E a, E) { return std::sinh(a); }},
    {"cosh", 1, [](E a, E) { return std::cosh(a); }},
    {"asinh", 1, [](E a, E) { return std::asinh(a); }},
    {"acosh", 1, [](E a, E) { return std::acosh(a); }},
    {"atanh", 1, [](E a, E) { return std::atanh(a); }},
    {"exp2", 1, [](E a, E) { return std::exp2(a); }},
    {"log2", 1, [](E a, E) { return std::log2(a); }},
    {"log10", 1, [](E a, E) { return std::log10(a); }},
    {"cbrt", 1, [](E a, E) { return std::cbrt(a); }},
    {"hypot", 2, [](E a, E b) { return std::hypot(a, b); }},
    {"fmod", 2, [](E a, E b) { return std::fmod(a, b); }},
    {"copysign", 2, [](E a, E b) { return std::copysign(a, b); }},
}};

// In units of T's spacing at the exact value. A wrong sign, even of zero, or a wrong infinity or NaN counts as
// infinite.
template <class T>
double ulp_error(T actual, Exact<T> exact) {
  using Limits = std::numeric_limits<T>;
  constexpr double kWrong = std::numeric_limits<double>::infinity();
  if (std::isnan(actual) || std::isnan(exact)) return std::isnan(actual) && std::isnan(exact) ? 0 : kWrong;
  if (std::signbit(actual) != std::signbit(exact)) return kWrong;
  const auto nearest = static_cast<T>(exact);
  if (std::isinf(actual) || std::isinf(nearest)) return actual == nearest ? 0 : kWrong;
  const int exponent = std::max(std::ilogb(exact), Limits::min_exponent - 1);
  return static_cast<double>(std::ldexp(std::abs(actual - exact), Limits::digits - 1 - exponent));
}

// A function of one argument ignores `b`.
template <class T>
struct Arguments {
  std::vector<T> a;
  std::vector<T> b;

  void add(T first, T second = 0) {
    a.push_back(first);
    b.push_back(second);
  }
};

template <class T>
struct Worst {
  double ulp = 0;
  T a = 0;
  T b = 0;

  void observe(const Reference<T>& reference, const Arguments<T>& arguments, const std::vector<T>& results) {
    for (std::size_t index = 0; index < arguments.a.size(); ++index) {
      const double error = ulp_error(results.at(index), reference.exact(arguments.a[index], arguments.b[index]));
      if (error > ulp) *this = {error, arguments.a[index], arguments.b[index]};
    }
  }
};

// Draws in turn from all bit patterns, from two spans of ordinary magnitudes, and from where the function is hardest.
template <class T>
Arguments<T> sample(std::string_view function, std::size_t count, std::uint64_t seed) {
  using Word = std::conditional_t<std::is_same_v<T, float>, std::uint32_t, std::uint64_t>;
  using Limits = std::numeric_limits<T>;
  std::mt19937_64 random(seed);
  const auto within = [&](double bound) { return bound * (std::ldexp(static_cast<double>(random() >> 11), -52) - 1); };
  const auto draw = [&](std::size_t kind) {
    if (kind == 0) return std::bit_cast<T>(static_cast<Word>(random()));
    const double scale = std::exp2(within(kind == 1 ? 24 : 4));
    return static_cast<T>(within(scale));
  };
  const double largest_log = Limits::digits - Limits::min_exponent;  // In bits, of the smallest subnormal.

  Arguments<T> arguments;
  for (std::size_t index = 0; index < count; ++index) {
    const std::size_t kind = index % 4;
    T a = draw(kind);
    T b = draw(kind);
    if (function == "pow" && index % 8 >= 3) {  // Spreads the results over the whole range.
      a = kind == 3 ? static_cast<T>(std::exp2(within(0.6))) : std::abs(a);
      b = static_cast<T>(within(largest_log) / std::log2(static_cast<double>(a)));
    } else if (function == "pow" && kind == 2) {
      b = std::round(b);
    } else if (kind == 3 && function == "exp2") {
      a = static_cast<T>(within(largest_log));
    } else if (kind == 3 && function == "erfc") {
      a = static_cast<T>(within(std::sqrt(largest_log * std::numbers::ln2)));
    } else if (kind == 3 && (function.starts_with('a') || function.starts_with("log")) &&
               function != "atan2") {  // Near 1.
      a = static_cast<T>(1 + within(std::exp2(within(12) - 12)));
    } else if (kind == 3 && (function.starts_with("exp") || function == "sinh" || function == "cosh")) {
      a = static_cast<T>(within(largest_log * std::numbers::ln2));
    } else if (kind == 3 && (function == "sin" || function == "cos" || function == "tan")) {
      a = static_cast<T>(std::round(within(0x1p17)) * std::numbers::pi_v<long double> / 2);
    }
    arguments.add(a, b);
  }
  return arguments;
}

}  // namespace kiln::math_reference
