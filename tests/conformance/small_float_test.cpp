// f16, bf16 and the floats of 8 bits.
#include <gtest/gtest.h>

#include <cmath>
#include <map>
#include <numeric>

#include "tests/conformance/support/device.hpp"
#include "tests/conformance/support/elementwise.hpp"

namespace kiln::conformance {
namespace {

using Real = long double;

// A long double has so many more digits that rounding it again gives the nearest.
u64 small_reference(std::string_view name, ElementType type, ElementType result, const Case& operands) {
  struct X {
    ElementType type;
    Real a, b, c;
  };
  static const std::map<std::string_view, Real (*)(X)> rules{
      {"-a", [](X x) { return -x.a; }},
      {"abs", [](X x) { return std::abs(x.a); }},
      {"sqrt", [](X x) { return std::sqrt(x.a); }},
      {"round", [](X x) { return std::nearbyint(x.a); }},
      {"exp", [](X x) { return std::exp(x.a); }},
      {"tanh", [](X x) { return std::tanh(x.a); }},
      {"is_inf", [](X x) -> Real { return std::isinf(x.a); }},
      {"is_nan", [](X x) -> Real { return std::isnan(x.a); }},
      {"a + b", [](X x) { return x.a + x.b; }},
      {"a - b", [](X x) { return x.a - x.b; }},
      {"a * b", [](X x) { return x.a * x.b; }},
      {"a / b", [](X x) { return x.a / x.b; }},
      {"fma", [](X x) { return (x.a * x.b) + x.c; }},
      {"a * b + c", [](X x) { return x.type.real(x.type.from_real(x.a * x.b)) + x.c; }},
      {"min", [](X x) { return std::fmin(x.a, x.b); }},
      {"copysign", [](X x) { return std::copysign(x.a, x.b); }},
      {"a == b", [](X x) -> Real { return x.a == x.b; }},
      {"a < b", [](X x) -> Real { return x.a < x.b; }},
  };
  return result.from_real(rules.at(name)({type, type.real(operands.a), type.real(operands.b), type.real(operands.c)}));
}

std::vector<u64> small_floats(ElementType type, std::initializer_list<Real> values) {
  std::vector<u64> bits;
  for (const Real value : values) bits.push_back(type.from_real(value));
  return bits;
}

template <class T>
class Half : public testing::Test {};
using HalfTypes = testing::Types<f16, bf16>;
TYPED_TEST_SUITE(Half, HalfTypes, );

TYPED_TEST(Half, Arithmetic) {
  using T = TypeParam;
  constexpr ElementType kType = kTypeOf<T>;
  const auto operations = [](const auto& row) {
    const auto [a, b, c] = row.template operands<T>();
    row("-a", -a);
    row("abs", abs(a));
    row("sqrt", sqrt(a));
    row("round", round(a));
    row("exp", exp(a));
    row("tanh", tanh(a));
    row("is_inf", is_inf(a));
    row("is_nan", is_nan(a));
    row("a + b", a + b);
    row("a - b", a - b);
    row("a * b", a * b);
    row("a / b", a / b);
    row("fma", fma(a, b, c));
    row("a * b + c", a * b + c);
    row("min", min(a, b));
    row("copysign", copysign(a, b));
    row("a == b", a == b);
    row("a < b", a < b);
    row("cast", cast<i8>(a));
    row("cast", cast<u64>(a));
    row("cast", cast<bool>(a));
    if (has_f64()) row("cast", cast<f64>(a));
    row("cast", cast<e5m2>(a));
    row("cast", cast<std::conditional_t<std::is_same_v<T, f16>, bf16, f16>>(a));
  };
  std::vector<u64> values = small_floats(
      kType, {0, -0.L, 1, -2.5, 0.1L, 300, 65504, 0x1p-14L, 0x3p-24L, HUGE_VALL, -HUGE_VALL, std::nanl("")});
  const std::vector<Case> folded = pairs_of(small_floats(kType, {-0.L, 0.1L, -300, HUGE_VALL}));
  values.push_back(1);
  std::vector<Case> cases = pairs_of(values);
  for (u64 i = 0; i < 100; ++i)
    cases.push_back({scramble(i) & 0xc7ff, scramble(i + 100) & 0xc7ff, scramble(i + 200) & 0xc7ff});
  // The product is a tie, which a sum that is rounded to f32 first would not break.
  for (const Real push : {0x1p-20L, -0x1p-20L}) {
    for (const Real odd : {1, 3}) {
      const std::vector<u64> bits = small_floats(kType, {96, 128 * (1 + std::ldexp(odd, -kType.fraction_bits)), push});
      cases.push_back({bits[0], bits[1], bits[2]});
    }
  }
  check_every_way({kType, operations, operations, small_reference, cases, folded}, {.math = Math::strict});
}

template <class T>
class SmallFloat : public testing::Test {
 protected:
  static constexpr ElementType kType = kTypeOf<T>;

  static std::vector<T> every_value() {
    std::vector<T> values;
    for (u32 bits = 0; bits >> kType.width == 0; ++bits)
      values.push_back(T::from_bits(static_cast<UnsignedOf<T>>(bits)));
    return values;
  }

  template <class To, class From>
  static std::vector<To> converted(const std::vector<From>& values) {
    const Buffer<To> out = client().empty<To>(values.size());
    test_kernel([](Array<To> to, Array<const From> from) {
      return_if(absolute_pos() >= to.len());
      to[absolute_pos()] = cast<To>(from[absolute_pos()]);
    }).launch({CubeCount::covering(values.size(), 250), CubeDim{250}}, out, client().upload(values));
    return client().download(out);
  }

  static bool agrees(Real given, Real actual, Real expected) {
    if (client().properties().flushes_subnormals && std::abs(given) < 0x1p-126L && kType.fraction_bits == 7)
      return true;
    return std::isnan(expected) ? std::isnan(actual)
                                : actual == expected && std::signbit(actual) == std::signbit(expected);
  }

  // Each point halfway between two values, its neighbours, and what lies past the largest.
  template <class From>
  static void check_narrowing() {
    std::vector<From> numbers{0, -From{0}, From{1e30F}, From{-3.4e38F}, HUGE_VALF, -HUGE_VALF, std::nanf("")};
    for (u64 bits = 0; std::isfinite(kType.real(bits)); ++bits) {
      const Real step = kType.real(bits + 1) - kType.real(bits);
      const Real half = (std::isfinite(step) ? step : kType.real(bits) - kType.real(bits - 1)) / 2;
      const auto tie = static_cast<From>((kType.real(bits) + half) * (bits % 3 == 0 ? -1 : 1));
      numbers.insert(numbers.end(), {std::nextafter(tie, From{0}), tie, std::nextafter(tie, tie * 2)});
    }
    const std::vector<T> results = converted<T>(numbers);
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      const Real expected = kType.real(kType.from_real(numbers[i]));
      ASSERT_TRUE(agrees(numbers[i], kType.real(results[i].bits()), expected)) << numbers[i] << " gave " << results[i];
      ASSERT_TRUE(agrees(1, kType.real(T(numbers[i]).bits()), expected)) << numbers[i] << " on the host";
    }
  }
};
using SmallTypes = testing::Types<f16, bf16, e4m3, e5m2>;
TYPED_TEST_SUITE(SmallFloat, SmallTypes, );

TYPED_TEST(SmallFloat, EveryValueWidensExactly) {
  const std::vector<TypeParam> values = this->every_value();
  const std::vector<f32> results = this->template converted<f32>(values);
  for (std::size_t i = 0; i < values.size(); ++i) {
    const Real expected = this->kType.real(i);
    ASSERT_TRUE(this->agrees(expected, results[i], expected)) << "bits " << i << " gave " << results[i];
    ASSERT_TRUE(this->agrees(1, static_cast<f32>(values[i]), expected)) << "bits " << i << " on the host";
  }
}

TYPED_TEST(SmallFloat, NarrowingRoundsOnceToTheNearestEven) {
  this->template check_narrowing<f32>();
  if (has_f64()) this->template check_narrowing<f64>();
}

TYPED_TEST(SmallFloat, BitsSurviveEveryKindOfStorage) {
  using T = TypeParam;
  const T payload = T::from_bits(static_cast<UnsignedOf<T>>(~u64{0} - (sizeof(T) - 1)));  // A NaN.
  const auto body = [&](Array<Line<T>> out, Array<const Line<T>> in, Val<T> given) {
    Shared<Line<T>> shared(64, 2);
    Local<Line<T>> local(3, 2);
    shared[unit_pos()] = in[absolute_pos()];
    sync_cube();
    const u32 to_neighbour = plane_width() > 1 ? 1 : 0;
    local[unit_pos() % 3] = plane_shuffle_xor(shared[unit_pos() ^ to_neighbour], to_neighbour);
    out[absolute_pos()] = select(absolute_pos() == 0, line_of(given, payload), local[unit_pos() % 3]);
  };
  std::vector<T> values = this->every_value();
  const Buffer<T> out = client().empty<T>(values.size());
  test_kernel(body).launch({CubeCount{static_cast<u32>(values.size() / 128)}, CubeDim{64}}, lines(out, 2),
                           lines(client().upload(values), 2), -1.5);
  values[0] = -1.5;
  values[1] = payload;
  const std::vector<T> results = client().download(out);
  for (std::size_t i = 0; i < values.size(); ++i) ASSERT_EQ(results[i].bits(), values[i].bits()) << i;
}

TEST(F16, AnIntegerWithFewBitsCanStillOverflow) {
  const Buffer<f32> out = client().empty<f32>(1);
  test_kernel([](Array<f32> to, Val<u32> bits) {
    to[0] = cast<f32>(cast<f16>(bits & (1U << 30)));
  }).launch({CubeCount{1}, CubeDim{1}}, out, UINT32_MAX);
  EXPECT_EQ(client().download(out)[0], HUGE_VALF);
}

TYPED_TEST(Half, PlanesReduceThem) {
  using T = TypeParam;
  const Buffer<T> out = client().empty<T>(128);
  test_kernel([](Array<T> results) {
    Var<T> half = 0.5;
    for (const Val<u32> i : range(unit_pos() % 2)) half += cast<T>(i + 1);
    results[unit_pos()] = plane_sum(half);
    results[64 + unit_pos()] = plane_max(half);
  }).launch({CubeCount{1}, CubeDim{64}}, out);
  const std::vector<T> results = client().download(out);
  for (u32 unit = 0; unit < 64; ++unit) {
    const f32 own = unit % 2 == 0 ? 0.5F : 1.5F;
    EXPECT_EQ(results[unit], plane_width() == 1 ? own : static_cast<f32>(plane_width())) << unit;
    EXPECT_EQ(results[64 + unit], plane_width() == 1 ? own : 1.5F) << unit;
  }
}

}  // namespace
}  // namespace kiln::conformance
