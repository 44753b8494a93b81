// Every operation on f32 and f64, and the math modes.
#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <map>
#include <numbers>

#include "tests/conformance/support/device.hpp"
#include "tests/conformance/support/elementwise.hpp"

namespace kiln::conformance {
namespace {

using Real = long double;
constexpr Real kInfinity = std::numeric_limits<Real>::infinity();
constexpr Real kDoubleNan = std::numeric_limits<Real>::quiet_NaN();

// Functions that need not be correctly rounded are computed in more precision than any kernel has.
Real function_reference(std::string_view name, Real a, Real b) {
  static const std::map<std::string_view, Real (*)(Real, Real)> functions{
      {"rsqrt", [](Real x, Real) { return 1 / std::sqrt(x); }},
      {"exp", [](Real x, Real) { return std::exp(x); }},
      {"expm1", [](Real x, Real) { return std::expm1(x); }},
      {"log", [](Real x, Real) { return std::log(x); }},
      {"log1p", [](Real x, Real) { return std::log1p(x); }},
      {"sin", [](Real x, Real) { return std::sin(x); }},
      {"cos", [](Real x, Real) { return std::cos(x); }},
      {"tan", [](Real x, Real) { return std::tan(x); }},
      {"tanh", [](Real x, Real) { return std::tanh(x); }},
      {"erf", [](Real x, Real) { return std::erf(x); }},
      {"erfc", [](Real x, Real) { return std::erfc(x); }},
      {"asin", [](Real x, Real) { return std::asin(x); }},
      {"acos", [](Real x, Real) { return std::acos(x); }},
      {"atan", [](Real x, Real) { return std::atan(x); }},
      {"sinh", [](Real x, Real) { return std::sinh(x); }},
      {"cosh", [](Real x, Real) { return std::cosh(x); }},
      {"asinh", [](Real x, Real) { return std::asinh(x); }},
      {"acosh", [](Real x, Real) { return std::acosh(x); }},
      {"atanh", [](Real x, Real) { return std::atanh(x); }},
      {"exp2", [](Real x, Real) { return std::exp2(x); }},
      {"log2", [](Real x, Real) { return std::log2(x); }},
      {"log10", [](Real x, Real) { return std::log10(x); }},
      {"cbrt", [](Real x, Real) { return std::cbrt(x); }},
      {"hypot", [](Real x, Real y) { return std::hypot(x, y); }},
      {"fmod", [](Real x, Real y) { return std::fmod(x, y); }},
      {"copysign", [](Real x, Real y) { return std::copysign(x, y); }},
      {"pow", [](Real x, Real y) { return std::pow(x, y); }},
      {"atan2", [](Real x, Real y) { return std::atan2(x, y); }},
      {"limit of tanh", [](Real x, Real) { return std::copysign(1.L, x); }},
      {"limit of erf", [](Real x, Real) { return std::copysign(1.L, x); }},
      {"limit of exp", [](Real x, Real) { return x < 0 ? 0 : kInfinity; }},
      {"limit of expm1", [](Real x, Real) { return x < 0 ? -1 : kInfinity; }},
  };
  return functions.at(name)(a, b);
}

template <class T>
T lesser(T a, T b) {
  return std::isnan(b) || a < b ? a : b;
}

template <class T>
T greater(T a, T b) {
  return std::isnan(b) || a > b ? a : b;
}

template <class T>
u64 reference(std::string_view name, ElementType type, ElementType result, const Case& operands) {
  struct X {
    T a, b, c;
  };
  static const std::map<std::string_view, T (*)(X)> rules{
      {"-a", [](X x) { return -x.a; }},
      {"abs", [](X x) { return std::abs(x.a); }},
      {"sqrt", [](X x) { return std::sqrt(x.a); }},
      {"floor", [](X x) { return std::floor(x.a); }},
      {"ceil", [](X x) { return std::ceil(x.a); }},
      {"round", [](X x) { return std::nearbyint(x.a); }},
      {"trunc", [](X x) { return std::trunc(x.a); }},
      {"is_nan", [](X x) -> T { return std::isnan(x.a); }},
      {"is_inf", [](X x) -> T { return std::isinf(x.a); }},
      {"clamp(a, -1, 2)", [](X x) { return lesser<T>(greater<T>(x.a, -1), 2); }},
      {"a - a", [](X x) { return x.a - x.a; }},
      {"a == a", [](X x) -> T { return !std::isnan(x.a); }},
      {"a + 1e10 - 1e10", [](X x) { return x.a + T{1e10} - T{1e10}; }},
      {"cast<T>(cast<f32>(a))", [](X x) -> T { return static_cast<f32>(x.a); }},
      {"a + b", [](X x) { return x.a + x.b; }},
      {"a - b", [](X x) { return x.a - x.b; }},
      {"a * b", [](X x) { return x.a * x.b; }},
      {"a / b", [](X x) { return x.a / x.b; }},
      {"fma", [](X x) { return std::fma(x.a, x.b, x.c); }},
      {"min", [](X x) { return lesser(x.a, x.b); }},
      {"max", [](X x) { return greater(x.a, x.b); }},
      {"a == b", [](X x) -> T { return x.a == x.b; }},
      {"a != b", [](X x) -> T { return x.a != x.b; }},
      {"a < b", [](X x) -> T { return x.a < x.b; }},
      {"a <= b", [](X x) -> T { return x.a <= x.b; }},
      {"a > b", [](X x) -> T { return x.a > x.b; }},
      {"a >= b", [](X x) -> T { return x.a >= x.b; }},
      {"!(a < b)", [](X x) -> T { return !(x.a < x.b); }},
      {"select(a < b, a, b)", [](X x) { return x.a < x.b ? x.a : x.b; }},
      {"a + b + c", [](X x) { return x.a + x.b + x.c; }},
      {"a + (b + c)", [](X x) { return x.a + (x.b + x.c); }},
      {"a * b + c", [](X x) { return x.a * x.b + x.c; }},
      {"-c - b * a", [](X x) { return -x.c - x.b * x.a; }},
      {"a * b + c is rounded once or twice", [](X) -> T { return 1; }},
  };
  const X x{static_cast<T>(type.real(operands.a)), static_cast<T>(type.real(operands.b)),
            static_cast<T>(type.real(operands.c))};
  const auto rule = rules.find(name);
  return result.from_real(rule != rules.end() ? rule->second(x) : function_reference(name, x.a, x.b));
}

std::vector<u64> rounded(ElementType type, std::initializer_list<Real> values) {
  std::vector<u64> bits;
  for (const Real value : values) bits.push_back(type.from_real(value));
  return bits;
}

// Between -`bound` and `bound`.
u64 random_real(ElementType type, u64 seed, Real bound) {
  return type.from_real(bound * (static_cast<Real>(scramble(seed)) * 0x1p-63L - 1));
}

template <class T>
std::vector<u64> special_values() {
  using Limits = std::numeric_limits<T>;
  return rounded(kTypeOf<T>, {0.L, -0.L, 1, -1, kInfinity, -kInfinity, kDoubleNan, Limits::max(), Limits::lowest(),
                              Limits::min(), Limits::denorm_min()});
}

template <class T>
std::vector<T> operator+(std::vector<T> first, const std::vector<T>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

template <class T>
class Float : public testing::Test {
 protected:
  static constexpr ElementType kType = kTypeOf<T>;

  // `operations` is a lambda that takes either kind of `Rows`.
  template <class Operations>
  static Table table_of(Operations operations, std::vector<Case> cases, std::vector<Case> folded) {
    return {kType, operations, operations, reference<T>, std::move(cases), std::move(folded)};
  }

  // In each case `c` is minus the rounded product, so `a * b + c` is zero unless it is fused.
  static std::vector<Case> cancelling_cases() {
    std::vector<Case> cases;
    for (u64 i = 0; i < 20; ++i) {
      const u64 a = random_real(kType, 2 * i, 10);
      const u64 b = random_real(kType, 2 * i + 1, 10);
      cases.push_back({a, b, kType.from_real(-(static_cast<T>(kType.real(a)) * static_cast<T>(kType.real(b))))});
    }
    return cases;
  }
};
using FloatTypes = testing::Types<f32, f64>;
TYPED_TEST_SUITE(Float, FloatTypes, );

TYPED_TEST(Float, ExactUnaryOperationsAndCasts) {
  using T = TypeParam;
  constexpr ElementType kOwn = kTypeOf<T>;
  const auto operations = [](const auto& row) {
    const auto a = from_bits<T>(row.a);
    row("-a", -a);
    row("abs", abs(a));
    row("sqrt", sqrt(a));
    row("floor", floor(a));
    row("ceil", ceil(a));
    row("round", round(a));
    row("trunc", trunc(a));
    row("is_nan", is_nan(a));
    row("is_inf", is_inf(a));
    row("clamp(a, -1, 2)", clamp(a, T{-1}, T{2}));
    add_casts(row, a);
    row("bitcast", bitcast<std::make_signed_t<UnsignedOf<T>>>(a));
    row("a - a", a - a);
    row("a == a", a == a);
    row("a + 1e10 - 1e10", a + T{1e10} - T{1e10});
    row("cast<T>(cast<f32>(a))", cast<T>(cast<f32>(a)));
  };
  // Ties for `round`, then ties for narrowing to f32, then the ends of the integer types.
  const std::vector<u64> folded =
      special_values<T>() + rounded(kOwn, {0.5, -0.5, 1.5, 2.5, -2.5, 0.5L - 0x1p-25L, 1 + 0x1p-24L, 1 + 0x3p-24L,
                                           -128.9L, 255.9L, 0x1p31L, 0x1p32L, 0x1p63L, 0x1p64L});
  std::vector<u64> values = folded + rounded(kOwn, {0x1p40L + 0.25, -0x1p40L - 1.5, 0x1p52L - 0.5});
  for (const int exponent : {0, 7, 8, 15, 16, 23, 24, 31, 32, 52, 53, 63, 64}) {
    for (const Real power : {std::ldexp(1.L, exponent), -std::ldexp(1.L, exponent)}) {
      const u64 bits = kOwn.from_real(power);
      values = values + rounded(kOwn, {power - 1, power - 0.5L, power + 0.5L, power + 1}) +
               std::vector<u64>{bits - 1, bits, bits + 1, random_real(kOwn, bits, power)};
    }
  }
  check_every_way(this->table_of(operations, each_of(values), each_of(folded)));
}

TYPED_TEST(Float, ExactBinaryOperations) {
  using T = TypeParam;
  constexpr ElementType kOwn = kTypeOf<T>;
  const auto operations = [](const auto& row) {
    const auto [a, b, c] = row.template operands<T>();
    row("a + b", a + b);
    row("a - b", a - b);
    row("a * b", a * b);
    row("a / b", a / b);
    row("fma", fma(a, b, c));
    row("min", min(a, b));
    row("max", max(a, b));
    add_comparisons(row, a, b);
    row("!(a < b)", !(a < b));
    row("select(a < b, a, b)", select(a < b, a, b));
    row("a + b + c", a + b + c);
    row("a + (b + c)", a + (b + c));
  };
  const std::vector<u64> constants = rounded(kOwn, {0.L, -0.L, 1, -3, kInfinity, kDoubleNan});
  const std::vector<u64> values = special_values<T>() + rounded(kOwn, {0.1L, -3, 7, 1e20L, -1e20L});
  Table table = this->table_of(operations, pairs_of(values) + this->cancelling_cases(),
                               pairs_of(constants) + std::vector{this->cancelling_cases().front()});
  table.constants = constants;
  check_every_way(table);
}

TYPED_TEST(Float, UnaryFunctions) {
  using T = TypeParam;
  constexpr ElementType kOwn = kTypeOf<T>;
  const auto operations = [](const auto& row) {
    const auto a = from_bits<T>(row.a);
    row("rsqrt", rsqrt(a));
    row("exp", exp(a));
    row("expm1", expm1(a));
    row("log", log(a));
    row("log1p", log1p(a));
    row("sin", sin(a));
    row("cos", cos(a));
    row("tan", tan(a));
    row("tanh", tanh(a));
    row("erf", erf(a));
    row("erfc", erfc(a));
    row("asin", asin(a));
    row("acos", acos(a));
    row("atan", atan(a));
    row("sinh", sinh(a));
    row("cosh", cosh(a));
    row("asinh", asinh(a));
    row("acosh", acosh(a));
    row("atanh", atanh(a));
    row("exp2", exp2(a));
    row("log2", log2(a));
    row("log10", log10(a));
    row("cbrt", cbrt(a));
  };
  constexpr Real kPi = std::numbers::pi_v<Real>;
  const std::vector<u64> folded =
      special_values<T>() + rounded(kOwn, {0.5, -0.75, 1e-10L, kPi / 2, kPi, 100 * kPi, 88, -87, -100, 1e22L});
  std::vector<u64> values = folded;
  for (const Real bound : {1e-4L, 1.L, 4.L, 80.L, 1e5L, 1e12L}) {
    for (int i = 0; i < 30; ++i) values.push_back(random_real(kOwn, values.size(), bound));
  }
  check_every_way(this->table_of(operations, each_of(values), each_of(folded)));
}

TYPED_TEST(Float, BinaryFunctions) {
  using T = TypeParam;
  constexpr ElementType kOwn = kTypeOf<T>;
  const auto operations = [](const auto& row) {
    const auto [a, b, c] = row.template operands<T>();
    row("pow", pow(a, b));
    row("atan2", atan2(a, b));
    row("hypot", hypot(a, b));
    row("fmod", fmod(a, b));
    row("copysign", copysign(a, b));
  };
  std::vector<Case> cases = pairs_of(special_values<T>() + rounded(kOwn, {0.5, -0.5, 2, -2, 3, -3, 0x1p24L - 1}));
  for (u64 i = 0; i < 60; ++i) {
    const u64 base = random_real(kOwn, i, 5);
    cases.push_back({base, random_real(kOwn, i + 100, 20)});
    cases.push_back({base, kOwn.from_integer(Wide{i} - 30)});
    cases.push_back({random_real(kOwn, i + 200, 1e30L), random_real(kOwn, i + 300, 1e-20L)});
  }
  Table table =
      this->table_of(operations, cases, pairs_of(rounded(kOwn, {-0.L, 0.5, 1, -2, 3, -kInfinity, kDoubleNan})));
  table.constants = rounded(kOwn, {0.5, 2});  // A square root differs from the first at -0 and -infinity.
  check_every_way(table);
}

TYPED_TEST(Float, FunctionsOfLargeArgumentsSaturate) {
  using T = TypeParam;
  const auto operations = [](const auto& row) {
    const auto a = from_bits<T>(row.a);
    row("limit of tanh", tanh(a));
    row("limit of erf", erf(a));
    row("limit of exp", exp(a));
    row("limit of expm1", expm1(a));
    row("sinh", sinh(a));
    row("cosh", cosh(a));
  };
  constexpr Real kMax = std::numeric_limits<T>::max();
  const std::vector<Case> cases =
      each_of(rounded(kTypeOf<T>, {800, -800, 1e10L, -1e10L, 1e30L, -1e30L, kMax, -kMax, kInfinity, -kInfinity}));
  check_every_way(this->table_of(operations, cases, cases));
}

TYPED_TEST(Float, StrictMathDoesNotFuse) {
  const auto operations = [](const auto& row) {
    const auto [a, b, c] = row.template operands<TypeParam>();
    row("a * b + c", a * b + c);
    row("-c - b * a", -c - b * a);
    row("fma", fma(a, b, c));
  };
  const std::vector<Case> cases = this->cancelling_cases();
  check_every_way(this->table_of(operations, cases, cases), {.math = Math::strict});
}

TYPED_TEST(Float, StandardMathMayOnlyFuse) {
  const auto operations = [](const auto& row) {
    const auto [a, b, c] = row.template operands<TypeParam>();
    const auto sum = a * b + c;
    row("a * b + c is rounded once or twice", (sum == 0) | (sum == fma(a, b, c)));
  };
  const std::vector<Case> cases = this->cancelling_cases();
  check_every_way(this->table_of(operations, cases, cases));
}

TYPED_TEST(Float, AFusedDifferenceKeepsItsSign) {
  using T = TypeParam;
  // The square is 1 + 2e + e^2, of which rounding drops the last term.
  const T e = std::numeric_limits<T>::epsilon();
  const Buffer<T> data = client().upload<T>({1 + e, 1 + e, 1 + (2 * e), 0, 0});
  test_kernel([](Array<T> x) {
    const Val<T> product = x[0] * x[1];
    x[3] = product - x[2];
    x[4] = x[2] - product;
  }).launch({CubeCount{1}, CubeDim{1}}, data);
  const std::vector<T> got = client().download(data);
  EXPECT_TRUE(got[3] == 0 || got[3] == e * e) << got[3];
  EXPECT_EQ(got[4], -got[3]);
}

// Each kernel gives 0 if all uses of its product are rounded, or all are fused. Otherwise it gives the rounding error.
TYPED_TEST(Float, AProductHasOneValueAtAllItsUses) {
  using T = TypeParam;
  const auto expect_zero = [](const char* name, Val<T> (*use)(Val<T> product, Val<T> other)) {
    const Buffer<T> data = client().upload<T>({static_cast<T>(1.1341398e12), static_cast<T>(0.18033688), 0});
    test_kernel([use](Array<T> x) { x[2] = use(x[0] * x[1], x[2]); }).launch({CubeCount{1}, CubeDim{1}}, data);
    EXPECT_EQ(client().download(data)[2], 0) << name;
  };
  expect_zero("beside a maximum", [](Val<T> p, Val<T> zero) { return p - max(p, zero); });
  expect_zero("with itself", [](Val<T> p, Val<T>) { return p - p; });
  expect_zero("beside a shuffle", [](Val<T> p, Val<T>) { return plane_broadcast(p, 0) - p; });
  expect_zero("through a variable", [](Val<T> p, Val<T> zero) {
    Var<T> kept = zero;
    for ([[maybe_unused]] Val<u32> trip : range(cast<u32>(zero) + 1)) kept = p;
    return p - kept;
  });
  // The first sum fuses the other product, so `p` is rounded there, and must be in the second too.
  expect_zero("beside another product", [](Val<T> p, Val<T> zero) { return p - ((zero * zero) + p); });
}

TEST(FastMath, StaysCloseOnOrdinaryNumbers) {
  const auto body = [](Array<const f32> in, Array<f32> out) {
    const Val<f32> x = in[absolute_pos()];
    out[absolute_pos()] = (exp(x) + log(x) * sin(x) + tanh(x)) / sqrt(x) + pow(x, 1.5F) * rsqrt(x);
  };
  std::vector<f32> in;
  for (int i = 1; i <= 45; ++i) in.push_back(static_cast<f32>(i) / 16);
  const Buffer<f32> out = client().zeros<f32>(in.size());
  test_kernel(body, {.math = Math::fast}).launch({CubeCount{2}, CubeDim{32}}, client().upload(in), out);
  const std::vector<f32> results = client().download(out);
  for (u32 i = 0; i < in.size(); ++i) {
    const f64 x = in[i];
    const f64 expected = (std::exp(x) + std::log(x) * std::sin(x) + std::tanh(x)) / std::sqrt(x) + x;
    EXPECT_NEAR(results[i], expected, 1e-3 * expected) << "x = " << x;
  }
}

}  // namespace
}  // namespace kiln::conformance
