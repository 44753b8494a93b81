#include <kiln/ir/error.hpp>
#include <kiln/ir/evaluate.hpp>

#include <fmt/core.h>

#include <bit>
#include <cmath>
#include <concepts>
#include <limits>

#include "lane_function.hpp"
#include "scalar_bits.hpp"

namespace kiln::ir {
namespace {

// Turns a stateless function of one, two or three T into a `LaneFunction`. Its result is converted to R, so integers
// wrap at their own width and an f32 computed in double is rounded once.
template <class T, class R = T, class F>
LaneFunction lift(F /*function*/) {
  return [](Bits a, [[maybe_unused]] Bits b, [[maybe_unused]] Bits c) {
    if constexpr (std::invocable<F, T>) {
      return to_bits(static_cast<R>(F{}(from_bits<T>(a))));
    } else if constexpr (std::invocable<F, T, T>) {
      return to_bits(static_cast<R>(F{}(from_bits<T>(a), from_bits<T>(b))));
    } else {
      return to_bits(static_cast<R>(F{}(from_bits<T>(a), from_bits<T>(b), from_bits<T>(c))));
    }
  };
}

template <class T>
constexpr int kWidth = 8 * sizeof(T);

template <class T>
constexpr Bits negated(T value) {
  return 0 - to_bits(value);
}

template <class T>
constexpr bool is_minus_one(T value) {
  return std::is_signed_v<T> && value == static_cast<T>(-1);
}

template <class T>
T multiply_high(T a, T b) {
  __extension__ using Wide = std::conditional_t<std::is_signed_v<T>, __int128, unsigned __int128>;
  return static_cast<T>((static_cast<Wide>(a) * static_cast<Wide>(b)) >> kWidth<T>);
}

Bits reverse_bits(Bits bits, int width) {
  Bits reversed = 0;
  for (int bit = 0; bit < width; ++bit) reversed = (reversed << 1) | ((bits >> bit) & 1);
  return reversed;
}

// Unlike std::nearbyint, this does not depend on the rounding mode: each step is exact.
template <class T>
T round_to_even(T value) {
  const bool tie = std::abs(value - std::trunc(value)) == T{0.5};
  return tie ? 2 * std::round(value / 2) : std::round(value);
}

template <class To, class From>
To convert(From value) {
  if constexpr (std::floating_point<From> && std::integral<To> && !std::same_as<To, bool>) {
    using Limits = std::numeric_limits<To>;
    if (std::isnan(value)) return 0;
    if (value <= static_cast<From>(Limits::min())) return Limits::min();
    // The maximum is either exact, or rounds up to the first number that does not fit.
    if (value >= static_cast<From>(Limits::max())) return Limits::max();
  }
  return static_cast<To>(value);  // NOLINT(bugprone-signed-char-misuse): i8 is a number.
}

LaneFunction boolean_function(Op op) {
  switch (op) {
    case Op::bit_and: return lift<bool>([](bool a, bool b) { return a && b; });
    case Op::bit_or: return lift<bool>([](bool a, bool b) { return a || b; });
    case Op::bit_xor: return lift<bool>([](bool a, bool b) { return a != b; });
    case Op::bit_not: return lift<bool>([](bool a) { return !a; });
    default: return nullptr;
  }
}

// Operations that do not depend on the sign. They work in 64 unsigned bits, where nothing overflows.
template <std::unsigned_integral T>
LaneFunction bits_function(Op op) {
  switch (op) {
    case Op::add: return lift<T>([](Bits a, Bits b) { return a + b; });
    case Op::sub: return lift<T>([](Bits a, Bits b) { return a - b; });
    case Op::mul: return lift<T>([](Bits a, Bits b) { return a * b; });
    case Op::neg: return lift<T>([](Bits a) { return 0 - a; });
    case Op::bit_and: return lift<T>([](Bits a, Bits b) { return a & b; });
    case Op::bit_or: return lift<T>([](Bits a, Bits b) { return a | b; });
    case Op::bit_xor: return lift<T>([](Bits a, Bits b) { return a ^ b; });
    case Op::bit_not: return lift<T>([](Bits a) { return ~a; });
    case Op::shl: return lift<T>([](Bits a, Bits b) { return a << (b % kWidth<T>); });
    case Op::popcount: return lift<T>([](T a) { return std::popcount(a); });
    case Op::leading_zeros: return lift<T>([](T a) { return std::countl_zero(a); });
    case Op::trailing_zeros: return lift<T>([](T a) { return std::countr_zero(a); });
    case Op::reverse_bits: return lift<T>([](T a) { return reverse_bits(a, kWidth<T>); });
    default: return nullptr;
  }
}

template <std::integral T>
LaneFunction integer_function(Op op) {
  switch (op) {
    case Op::div:
      return lift<T>([](T a, T b) {
        if (b == 0) return a;
        return is_minus_one(b) ? static_cast<T>(negated(a)) : static_cast<T>(a / b);
      });
    case Op::rem: return lift<T>([](T a, T b) { return b == 0 || is_minus_one(b) ? 0 : a % b; });
    case Op::abs: return lift<T>([](T a) { return a > 0 || std::is_unsigned_v<T> ? to_bits(a) : negated(a); });
    case Op::min: return lift<T>([](T a, T b) { return a < b ? a : b; });
    case Op::max: return lift<T>([](T a, T b) { return a > b ? a : b; });
    case Op::mul_hi: return lift<T>([](T a, T b) { return multiply_high(a, b); });
    case Op::shr: return lift<T>([](T a, T b) { return a >> (to_bits(b) % kWidth<T>); });
    default: return bits_function<std::make_unsigned_t<T>>(op);
  }
}

template <std::floating_point T>
LaneFunction float_function(Op op) {
  switch (op) {
    case Op::add: return lift<T>([](T a, T b) { return a + b; });
    case Op::sub: return lift<T>([](T a, T b) { return a - b; });
    case Op::mul: return lift<T>([](T a, T b) { return a * b; });
    case Op::div: return lift<T>([](T a, T b) { return a / b; });
    case Op::neg: return lift<T>([](T a) { return -a; });
    case Op::abs: return lift<T>([](T a) { return std::abs(a); });
    case Op::min: return lift<T>([](T a, T b) { return std::isnan(b) || a < b ? a : b; });
    case Op::max: return lift<T>([](T a, T b) { return std::isnan(b) || a > b ? a : b; });
    case Op::is_nan: return lift<T, bool>([](T a) { return std::isnan(a); });
    case Op::is_inf: return lift<T, bool>([](T a) { return std::isinf(a); });
    case Op::fma: return lift<T>([](T a, T b, T c) { return std::fma(a, b, c); });
    case Op::sqrt: return lift<T>([](T a) { return std::sqrt(a); });
    case Op::floor: return lift<T>([](T a) { return std::floor(a); });
    case Op::ceil: return lift<T>([](T a) { return std::ceil(a); });
    case Op::round: return lift<T>([](T a) { return round_to_even(a); });
    case Op::trunc: return lift<T>([](T a) { return std::trunc(a); });
    case Op::rsqrt: return lift<T>([](double a) { return 1 / std::sqrt(a); });
    case Op::exp: return lift<T>([](double a) { return std::exp(a); });
    case Op::expm1: return lift<T>([](double a) { return std::expm1(a); });
    case Op::log: return lift<T>([](double a) { return std::log(a); });
    case Op::log1p: return lift<T>([](double a) { return std::log1p(a); });
    case Op::pow: return lift<T>([](double a, double b) { return std::pow(a, b); });
    case Op::sin: return lift<T>([](double a) { return std::sin(a); });
    case Op::cos: return lift<T>([](double a) { return std::cos(a); });
    case Op::tan: return lift<T>([](double a) { return std::tan(a); });
    case Op::atan2: return lift<T>([](double a, double b) { return std::atan2(a, b); });
    case Op::tanh: return lift<T>([](double a) { return std::tanh(a); });
    case Op::erf: return lift<T>([](double a) { return std::erf(a); });
    default: return nullptr;
  }
}

template <class T>
LaneFunction typed_function(Op op, Scalar result) {
  switch (op) {
    case Op::eq: return lift<T, bool>([](T a, T b) { return a == b; });
    case Op::ne: return lift<T, bool>([](T a, T b) { return a != b; });
    case Op::lt: return lift<T, bool>([](T a, T b) { return a < b; });
    case Op::le: return lift<T, bool>([](T a, T b) { return a <= b; });
    case Op::select: return lift<Bits>([](Bits a, Bits b, Bits c) { return a != 0 ? b : c; });
    case Op::bitcast: return lift<Bits>([](Bits a) { return a; });
    case Op::cast:
    case Op::cast_in_range:
      return with_type(result, []<class To>(To) { return lift<T, To>([](T a) { return convert<To>(a); }); });
    default: break;
  }
  if constexpr (std::same_as<T, bool>) {
    return boolean_function(op);
  } else if constexpr (std::integral<T>) {
    return integer_function<T>(op);
  } else {
    return float_function<T>(op);
  }
}

}  // namespace

LaneFunction lane_function(Op op, Scalar result, Scalar operand) {
  const LaneFunction function = with_type(operand, [&]<class T>(T) { return typed_function<T>(op, result); });
  if (function == nullptr) {
    internal_error(fmt::format("`{}` of {} cannot be evaluated", info(op).name, to_string(Type{operand})));
  }
  return function;
}

Bits evaluate(Op op, Scalar result, Scalar operand, Bits a, Bits b, Bits c) {
  return lane_function(op, result, operand)(a, b, c);
}

}  // namespace kiln::ir
