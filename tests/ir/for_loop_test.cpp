// Every kind of `for`, at the edges of its type, beside the same count in plain C++.
#include <kiln/ir/interpreter.hpp>

#include <gmock/gmock.h>

#include <array>
#include <bit>
#include <vector>

#include "ir/passes/expand_for_loops.hpp"
#include "ir/pipeline.hpp"
#include "tests/ir/kir_source.hpp"

namespace kiln::ir {
namespace {

constexpr std::array<std::uint8_t, 10> kEdgeBytes{0, 1, 3, 100, 126, 127, 128, 200, 253, 255};

struct LoopKind {
  std::string_view type;
  std::string_view direction;
};
constexpr std::array<LoopKind, 5> kLoopKinds{
    {{"u8", "below"}, {"u8", "above"}, {"i8", "below"}, {"i8", "above"}, {"i8", "toward"}}};

struct ByteBounds {
  std::uint8_t begin;
  std::uint8_t end;
  std::uint8_t step;
};

std::vector<ByteBounds> every_bound() {
  std::vector<ByteBounds> all;
  for (const std::uint8_t begin : kEdgeBytes) {
    for (const std::uint8_t end : kEdgeBytes) {
      for (const std::uint8_t step : kEdgeBytes) all.push_back({begin, end, step});
    }
  }
  return all;
}

// A hash of the counts, in order.
std::uint32_t count_in_cxx(LoopKind kind, ByteBounds bounds) {
  const auto number = [&](std::uint8_t bits) {
    return kind.type == "i8" ? int{std::bit_cast<std::int8_t>(bits)} : int{bits};
  };
  const int step = kind.direction == "toward"  ? number(bounds.step)
                   : kind.direction == "above" ? -bounds.step
                                               : bounds.step;
  std::uint32_t hash = 1;
  for (int count = number(bounds.begin); step > 0 ? count < number(bounds.end) : step < 0 && count > number(bounds.end);
       count += step)
    hash = (hash * 31) + static_cast<std::uint32_t>(count);
  return hash;
}

// `bounds` defines %begin, %end and %step. The comparison gives the passes something to conclude from the counter's
// range.
Function counting_kernel(LoopKind kind, const std::string& bounds) {
  return parse(kir(fmt::format("@in = buffer const {}x3;@out = buffer u32", kind.type),
                   fmt::format("%i: u32 = absolute_pos;%one: u32 = constant 1;%prime: u32 = constant 31;{2};"
                               "%total: u32 = for %k: {0} = %begin {1} %end step %step (%hash: u32 = %one) {{;"
                               "%wide: u32 = cast %k;%scaled: u32 = mul %hash, %prime;%sum: u32 = add %scaled, %wide;"
                               "%never: bool = eq %k, %end;%next: u32 = select %never, %one, %sum;"
                               "continue %next;}};store @out[%i], %total;return",
                               kind.type, kind.direction, bounds)),
               "k.kir");
}

std::vector<std::uint32_t> run_counts(const Function& function, const std::vector<ByteBounds>& bounds) {
  std::vector<std::uint32_t> out(bounds.size());
  const std::array<std::uint64_t, 4> arguments{std::bit_cast<std::uint64_t>(bounds.data()), bounds.size(),
                                               std::bit_cast<std::uint64_t>(out.data()), out.size()};
  Interpreter(function, 1).run(arguments, {static_cast<std::uint32_t>(bounds.size()), 1, 1});
  return out;
}

TEST(ForLoops, CountAlikeInEachExpansion) {
  const std::vector<ByteBounds> bounds = every_bound();
  for (const LoopKind kind : kLoopKinds) {
    std::vector<std::uint32_t> expected;
    for (const ByteBounds one : bounds) expected.push_back(count_in_cxx(kind, one));
    const Function function = counting_kernel(
        kind,
        fmt::format("%zero: u32 = constant 0;%two: u32 = constant 2;%all: {0}x3 = load @in[%i];"
                    "%begin: {0} = extract %all, %zero;%end: {0} = extract %all, %one;%step: {0} = extract %all, %two",
                    kind.type));
    for (const Counting counting : {Counting::saturated, Counting::flagged, Counting::flagged_from_zero}) {
      EXPECT_EQ(run_counts(expand_for_loops(function, counting), bounds), expected)
          << kind.type << ' ' << kind.direction << ' ' << static_cast<int>(counting);
    }
  }
}

// With constant bounds, the optimiser unrolls some loops and drops the test for overflow from others.
TEST(ForLoops, CountAlikeWhenOptimised) {
  for (const LoopKind kind : kLoopKinds) {
    for (const ByteBounds one : every_bound()) {
      const std::string bounds =
          fmt::format("%begin: {0} = constant {1:#x};%end: {0} = constant {2:#x};%step: {0} = constant {3:#x}",
                      kind.type, one.begin, one.end, one.step);
      Pipeline pipeline(counting_kernel(kind, bounds));
      optimise(pipeline, false, Invariants::hoisted);
      ASSERT_THAT(run_counts(expand_for_loops(pipeline.take(), Counting::saturated), {one}),
                  ::testing::ElementsAre(count_in_cxx(kind, one)))
          << kind.direction << ' ' << bounds;
    }
  }
}

}  // namespace
}  // namespace kiln::ir
