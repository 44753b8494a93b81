#include "ir/evaluate.hpp"

#include <kiln/support/error.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <concepts>
#include <limits>

#include "ir/lane_function.hpp"
#include "ir/scalar_bits.hpp"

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
constexpr Bits kSignBit = Bits{1} << (kWidth<T> - 1);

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

template <Op kOp, class T>
T saturating(T a, T b) {
  T result{};
  const bool overflows = kOp == Op::add   ? __builtin_add_overflow(a, b, &result)
                         : kOp == Op::sub ? __builtin_sub_overflow(a, b, &result)
                                          : __builtin_mul_overflow(a, b, &result);
  if (!overflows) return result;
  const bool is_too_small = kOp == Op::add ? b < 1 : kOp == Op::sub ? b > 0 : (a > 0) != (b > 0);
  return is_too_small ? std::numeric_limits<T>::min() : std::numeric_limits<T>::max();
}

template <class T>
Bits packed_dot(T a, T b, T sum) {
  using Byte = std::conditional_t<std::is_signed_v<T>, std::int8_t, std::uint8_t>;
  Bits total = to_bits(sum);
  for (int shift = 0; shift < kWidth<T>; shift += 8)
    total += static_cast<Bits>(static_cast<Byte>(a >> shift) * static_cast<Byte>(b >> shift));
  return total;
}

// For factors whose product is exact. The sum is rounded to odd, so that it can be rounded again to a narrower type.
double fma_for_narrowing(double a, double b, double c) {
  const double product = a * b;
  const double sum = product + c;
  const double from_c = sum - product;
  const double lost = (product - (sum - from_c)) + (c - from_c);
  if (!(std::abs(lost) > 0) || to_bits(sum) % 2 != 0) return sum;
  return std::nextafter(sum, lost * std::numeric_limits<double>::infinity());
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

template <class To, Scalar kFrom>
To convert(SmallFloat<kFrom> value) {
  return convert<To>(static_cast<float>(value));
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
    case Op::saturating_add: return lift<T>([](T a, T b) { return saturating<Op::add>(a, b); });
    case Op::saturating_sub: return lift<T>([](T a, T b) { return saturating<Op::sub>(a, b); });
    case Op::saturating_mul: return lift<T>([](T a, T b) { return saturating<Op::mul>(a, b); });
    case Op::packed_dot: return lift<T>([](T a, T b, T c) { return packed_dot(a, b, c); });
    case Op::shr: return lift<T>([](T a, T b) { return a >> (to_bits(b) % kWidth<T>); });
    default: return bits_function<std::make_unsigned_t<T>>(op);
  }
}

// T computes as a `Real`. For a small float that is so much wider that rounding twice changes nothing, `fma` aside.
template <class T, class Real = std::conditional_t<kIsSmallFloat<T>, double, T>>
LaneFunction float_function(Op op) {
  if (kIsSmallFloat<T> && op == Op::fma)
    return lift<T>([](double a, double b, double c) { return fma_for_narrowing(a, b, c); });
  switch (op) {
    case Op::add: return lift<T>([](Real a, Real b) { return a + b; });
    case Op::sub: return lift<T>([](Real a, Real b) { return a - b; });
    case Op::mul: return lift<T>([](Real a, Real b) { return a * b; });
    case Op::div: return lift<T>([](Real a, Real b) { return a / b; });
    case Op::neg: return lift<Bits>([](Bits a) { return a ^ kSignBit<T>; });
    case Op::abs: return lift<Bits>([](Bits a) { return a & ~kSignBit<T>; });
    case Op::copysign: return lift<Bits>([](Bits a, Bits b) { return (a & ~kSignBit<T>) | (b & kSignBit<T>); });
    case Op::fmod: return lift<T>([](Real a, Real b) { return std::fmod(a, b); });
    case Op::min: return lift<T>([](Real a, Real b) { return std::isnan(b) || a < b ? a : b; });
    case Op::max: return lift<T>([](Real a, Real b) { return std::isnan(b) || a > b ? a : b; });
    case Op::is_nan: return lift<T, bool>([](Real a) { return std::isnan(a); });
    case Op::is_inf: return lift<T, bool>([](Real a) { return std::isinf(a); });
    case Op::fma: return lift<T>([](Real a, Real b, Real c) { return std::fma(a, b, c); });
    case Op::sqrt: return lift<T>([](Real a) { return std::sqrt(a); });
    case Op::floor: return lift<T>([](Real a) { return std::floor(a); });
    case Op::ceil: return lift<T>([](Real a) { return std::ceil(a); });
    case Op::round: return lift<T>([](Real a) { return round_to_even(a); });
    case Op::trunc: return lift<T>([](Real a) { return std::trunc(a); });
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
    case Op::erfc: return lift<T>([](double a) { return std::erfc(a); });
    case Op::asin: return lift<T>([](double a) { return std::asin(a); });
    case Op::acos: return lift<T>([](double a) { return std::acos(a); });
    case Op::atan: return lift<T>([](double a) { return std::atan(a); });
    case Op::sinh: return lift<T>([](double a) { return std::sinh(a); });
    case Op::cosh: return lift<T>([](double a) { return std::cosh(a); });
    case Op::asinh: return lift<T>([](double a) { return std::asinh(a); });
    case Op::acosh: return lift<T>([](double a) { return std::acosh(a); });
    case Op::atanh: return lift<T>([](double a) { return std::atanh(a); });
    case Op::exp2: return lift<T>([](double a) { return std::exp2(a); });
    case Op::log2: return lift<T>([](double a) { return std::log2(a); });
    case Op::log10: return lift<T>([](double a) { return std::log10(a); });
    case Op::cbrt: return lift<T>([](long double a) { return std::cbrt(a); });  // The C library's f64 is 3 ULP off.
    case Op::hypot: return lift<T>([](double a, double b) { return std::hypot(a, b); });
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
  } else if constexpr (sizeof(T) > 1) {
    return float_function<T>(op);
  } else {
    return nullptr;
  }
}

}  // namespace

static_assert(std::ranges::all_of(kOps, [](const OpInfo& row) {
  return !is_elementwise(row.op) || arity(row.op) <= kMaxElementwiseOperands;
}));

LaneFunction lane_function(Op op, Scalar result, Scalar operand) {
  const LaneFunction function = with_type(operand, [&]<class T>(T) { return typed_function<T>(op, result); });
  if (function == nullptr) {
    support::internal_error(fmt::format("`{}` of {} cannot be evaluated", info(op).name, to_string(Type{operand})));
  }
  return function;
}

Bits evaluate(Op op, Scalar result, Scalar operand, Bits a, Bits b, Bits c) {
  return lane_function(op, result, operand)(a, b, c);
}

}  // namespace kiln::ir
