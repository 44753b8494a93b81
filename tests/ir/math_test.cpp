#include <kiln/ir/interpreter.hpp>

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "codegen/expansions/math/math.hpp"
#include "ir/builder.hpp"
#include "ir/verifier/verifier.hpp"
#include "tests/support/math_reference.hpp"

namespace kiln::ir {
namespace {

using math_reference::Arguments;
using math_reference::Reference;

constexpr std::array kExpanded{Op::exp,  Op::expm1, Op::log,  Op::log1p, Op::pow,   Op::sin,     Op::cos,
                               Op::tan,  Op::atan2, Op::tanh, Op::erf,   Op::erfc,  Op::asin,    Op::acos,
                               Op::atan, Op::sinh,  Op::cosh, Op::asinh, Op::acosh, Op::atanh,   Op::exp2,
                               Op::log2, Op::log10, Op::cbrt, Op::hypot, Op::fmod,  Op::copysign};
constexpr double kMaxUlp = 4;

template <class T>
constexpr Type kTypeOf = std::is_same_v<T, float> ? kF32 : kF64;

// result[i] = op(a[i], b[i]).
Function map_kernel(Op op, Type type) {
  Function function;
  function.name = info(op).name;
  Builder builder(function);
  const Id position = builder.position(Op::absolute_pos, Axis::linear);
  Ids operands{builder.access(Op::load, builder.declare({.type = type}), {position}),
               builder.access(Op::load, builder.declare({.type = type}), {position})};
  operands.resize(arity(op));
  builder.access(Op::store, builder.declare({.type = type}), {position, builder.emit(op, operands)});
  builder.emit(Op::return_);
  return function;
}

template <class T>
std::vector<T> run_expanded(Op op, const Arguments<T>& arguments, std::uint32_t lanes = 1) {
  const Function function = expand_math(map_kernel(op, kTypeOf<T>.with_lanes(lanes)), [](Op, Type) { return false; });
  verify(function);
  for (const Op library_op : kExpanded) EXPECT_FALSE(contains(function, library_op));

  std::vector<T> results(arguments.a.size());
  const std::uint64_t length = results.size() / lanes;
  const auto address = [](const std::vector<T>& values) { return std::bit_cast<std::uint64_t>(values.data()); };
  const std::array launch{address(arguments.a), length, address(arguments.b), length, address(results), length};
  Interpreter(function, 4).run(launch, {static_cast<std::uint32_t>(length), 1, 1});
  return results;
}

template <class T>
const Reference<T>& reference_for(Op op) {
  return *std::ranges::find(math_reference::kReferences<T>, info(op).name, &Reference<T>::name);
}

template <class T>
void expect_accurate(Op op, const Arguments<T>& arguments, std::uint32_t lanes = 1) {
  math_reference::Worst<T> worst;
  worst.observe(reference_for<T>(op), arguments, run_expanded(op, arguments, lanes));
  EXPECT_LE(worst.ulp, op == Op::fmod || op == Op::copysign ? 0 : kMaxUlp)
      << fmt::format("{}({}, {}) in {} lanes", info(op).name, worst.a, worst.b, lanes);
}

// Each value with both signs, and for two arguments in every pair.
template <class T>
Arguments<T> combinations(Op op, std::vector<T> values) {
  for (const T value : std::vector(values)) values.push_back(-value);
  Arguments<T> arguments;
  for (const T a : values) {
    for (const T b : arity(op) == 2 ? values : std::vector<T>{0}) arguments.add(a, b);
  }
  return arguments;
}

template <class T>
class MathExpansion : public testing::Test {};
using Floats = testing::Types<float, double>;
TYPED_TEST_SUITE(MathExpansion, Floats, );

TYPED_TEST(MathExpansion, IsAccurateOnSamples) {
  for (const Op op : kExpanded) expect_accurate(op, math_reference::sample<TypeParam>(info(op).name, 40'000, 1));
}

// Neighbouring samples are of different kinds, so a line mixes large angles with small ones.
TYPED_TEST(MathExpansion, IsAccurateInLines) {
  for (const Op op : kExpanded) {
    for (const std::uint32_t lanes : {3, 64})
      expect_accurate(op, math_reference::sample<TypeParam>(info(op).name, std::size_t{20} * lanes, 2), lanes);
  }
}

TYPED_TEST(MathExpansion, IsAccurateAtTheEdges) {
  using T = TypeParam;
  using Limits = std::numeric_limits<T>;
  std::vector<T> values{Limits::infinity(), Limits::quiet_NaN(), Limits::max(), Limits::denorm_min()};
  for (const T edge :
       {T{0}, Limits::min(), Limits::epsilon(), T{0.5}, T{1}, std::numbers::sqrt2_v<T>, T{2}, T{3}, T{4}, T{6},
        std::numbers::pi_v<T>, T{0x1p17}, 1 / Limits::epsilon(), 2 / Limits::epsilon(), T{Limits::max_exponent},
        std::log(Limits::max()), std::log(Limits::min()), std::log(Limits::denorm_min())}) {
    values.insert(values.end(), {std::nextafter(edge, -Limits::max()), edge, std::nextafter(edge, Limits::max())});
  }
  for (const Op op : kExpanded) expect_accurate(op, combinations(op, values));
}

TYPED_TEST(MathExpansion, GivesSpecialCasesExactly) {
  using T = TypeParam;
  for (const Op op : kExpanded) {
    std::vector<T> values{0, std::numeric_limits<T>::infinity(), std::numeric_limits<T>::quiet_NaN()};
    if (op == Op::pow) values.insert(values.end(), {1, 2});
    if (op == Op::log || op == Op::acosh || op == Op::atanh) values.push_back(1);
    if (op == Op::tanh || op == Op::erf) values.push_back(20);
    if (op == Op::exp2) values.insert(values.end(), {1, 100, 149});
    if (op == Op::log2) values.insert(values.end(), {1, 8, T{0x1p-140F}});
    if (op == Op::log10) values.insert(values.end(), {1, 10, 1000, T{1e10}});
    if (op == Op::cbrt) values.insert(values.end(), {1, 27, 125, 1331, T{0x1p-147F}});
    Arguments<T> arguments = combinations(op, values);
    if (op == Op::pow) {
      for (const T special : {T{0}, T{1}, std::numeric_limits<T>::infinity()}) {
        for (const T sign : {T{1}, T{-1}}) {
          arguments.add(sign * special, 0.5);
          arguments.add(0.5, sign * special);
        }
      }
    }
    const std::vector<T> results = run_expanded(op, arguments);
    for (std::size_t index = 0; index < results.size(); ++index) {
      const auto nearest = static_cast<T>(reference_for<T>(op).exact(arguments.a[index], arguments.b[index]));
      EXPECT_EQ(math_reference::ulp_error(results[index], nearest), 0)
          << fmt::format("{}({}, {}) = {}", info(op).name, arguments.a[index], arguments.b[index], results[index]);
    }
  }
}

TYPED_TEST(MathExpansion, GivesIntegerPowersExactly) {
  using T = TypeParam;
  Arguments<T> arguments;
  std::vector<T> expected;
  for (int base = -300; base <= 300; ++base) {
    T power = 1;
    for (int exponent = 0; exponent < 24 && std::abs(power) < 1 / std::numeric_limits<T>::epsilon(); ++exponent) {
      arguments.add(static_cast<T>(base), static_cast<T>(exponent));
      expected.push_back(power);
      power *= static_cast<T>(base);
    }
  }
  EXPECT_EQ(run_expanded(Op::pow, arguments), expected);
}

TYPED_TEST(MathExpansion, ReducesAnglesOfEveryExponent) {
  using T = TypeParam;
  // The number of each format that is nearest to a multiple of pi / 2.
  std::vector<T> angles{static_cast<T>(std::is_same_v<T, float> ? 16367173 * 0x1p72 : 6381956970095103 * 0x1p797)};
  for (int exponent = 0; exponent < std::numeric_limits<T>::max_exponent; ++exponent)
    angles.push_back(std::ldexp(std::numbers::sqrt3_v<T>, exponent));
  for (const Op op : {Op::sin, Op::cos, Op::tan}) expect_accurate(op, combinations(op, angles));
}

TYPED_TEST(MathExpansion, KeepsCosineWithinOne) {
  using T = TypeParam;
  Arguments<T> arguments;
  for (int step = 0; step < 2000; ++step)
    arguments.add(static_cast<T>(step) * std::sqrt(std::numeric_limits<T>::epsilon()) / 1000);
  EXPECT_EQ(std::ranges::max(run_expanded(Op::cos, arguments)), 1);
}

// The first sine is in a branch, so the cosine after the branch cannot use its work. The second sine can use the
// cosine's.
TYPED_TEST(MathExpansion, GivesASineAndACosineTogetherTheBitsThatEachHasAlone) {
  using T = TypeParam;
  Function function;
  Builder builder(function);
  const Id position = builder.position(Op::absolute_pos, Axis::linear);
  const Id angle = builder.access(Op::load, builder.declare({.type = kTypeOf<T>}), {position});
  const auto store = [&](Op op) {
    builder.access(Op::store, builder.declare({.type = kTypeOf<T>}), {position, builder.emit(op, {angle})});
  };
  builder.when(builder.emit(Op::eq, {position, position}), [&] { store(Op::sin); });
  store(Op::cos);
  store(Op::sin);
  builder.emit(Op::return_);
  const Function expanded = expand_math(function, [](Op, Type) { return false; });
  verify(expanded);
  EXPECT_EQ(std::ranges::count(expanded.nodes, Op::if_, &Node::op), 3) << "its own, and one for each reduction";

  const Arguments<T> arguments = math_reference::sample<T>("sin", 2000, 3);
  const std::uint64_t length = arguments.a.size();
  std::vector<std::vector<T>> results(3, std::vector<T>(length));
  std::vector launch{std::bit_cast<std::uint64_t>(arguments.a.data()), length};
  for (std::vector<T>& result : results)
    launch.insert(launch.end(), {std::bit_cast<std::uint64_t>(result.data()), length});
  Interpreter(expanded, 4).run(launch, {static_cast<std::uint32_t>(length), 1, 1});
  for (std::size_t index = 0; index < results.size(); ++index) {
    const std::vector<T> alone = run_expanded(index == 1 ? Op::cos : Op::sin, arguments);
    EXPECT_TRUE(std::ranges::equal(std::as_bytes(std::span(results[index])), std::as_bytes(std::span(alone)))) << index;
  }
}

// AVX2 would do each of these one lane at a time.
TEST(MathExpansionScope, F64NeedsNoConversionOrHighProductOf64BitIntegers) {
  for (const Op op : kExpanded) {
    const Function expanded = expand_math(map_kernel(op, kF64), [](Op, Type) { return false; });
    for (const Node& node : expanded.nodes) {
      EXPECT_NE(node.op, Op::mul_hi) << info(op).name;
      if (node.op != Op::cast && node.op != Op::cast_in_range) continue;
      EXPECT_EQ(node.type.is_float(), expanded[node.operands[0]].type.is_float()) << info(op).name;
    }
  }
}

TEST(MathExpansionScope, F32UsesNo64BitType) {
  for (const Op op : kExpanded) {
    const Function expanded = expand_math(map_kernel(op, kF32), [](Op, Type) { return false; });
    for (const Node& node : expanded.nodes) EXPECT_LE(node.type.width(), 32U) << info(op).name;
  }
}

TEST(MathExpansionScope, LeavesTheOtherFormat) {
  EXPECT_TRUE(contains(expand_math(map_kernel(Op::exp, kF64), [](Op, Type type) { return type == kF64; }), Op::exp));
  EXPECT_FALSE(contains(expand_math(map_kernel(Op::exp, kF32), [](Op, Type type) { return type == kF64; }), Op::exp));
}

TEST(MathExpansionScope, ExpandsOnlyWhatIsWanted) {
  const auto all_but_erf = [](Op op, Type) { return op != Op::erf; };
  for (const Op op : kExpanded) {
    EXPECT_EQ(contains(expand_math(map_kernel(op, kF32), all_but_erf), op), op != Op::erf);
    EXPECT_EQ(contains(expand_math(map_kernel(op, kF64), all_but_erf), op), op != Op::erf);
  }
}

}  // namespace
}  // namespace kiln::ir
