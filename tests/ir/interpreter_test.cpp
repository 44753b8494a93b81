#include <kiln/ir/interpreter.hpp>

#include <gmock/gmock.h>

#include <bit>
#include <thread>
#include <vector>

#include "tests/ir/kir_source.hpp"
#include "tests/support/allocations.hpp"

namespace kiln::ir {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

using Words = std::vector<std::uint32_t>;

struct Launch {
  std::string_view declarations;
  std::string_view cube_dim = "1 1 1";
  std::array<std::uint32_t, 3> cube_count{1, 1, 1};
};

// The body has `@out`, its position `%i`, and the constants `%0` to `%3`. Planes have four units.
Interpreter interpreter_for(std::string_view body, const Launch& launch = {}) {
  const std::string text =
      kir(fmt::format("file 0 \"a.cpp\";@out = buffer u32;{}", launch.declarations),
          fmt::format("%i: u32 = absolute_pos;%0: u32 = constant 0;%1: u32 = constant 1;%2: u32 = constant 2;"
                      "%3: u32 = constant 3;{};return",
                      body),
          launch.cube_dim);
  return {parse(text, "k.kir"), 4};
}

template <class T>
std::uint64_t address(std::vector<T>& data) {
  return std::bit_cast<std::uint64_t>(data.data());
}

// Each unit's `%r`.
Words results(std::size_t count, std::string_view body, const Launch& launch = {},
              std::vector<std::uint64_t> arguments = {}) {
  Words out(count, 99);
  arguments.insert(arguments.begin(), {address(out), count});
  interpreter_for(fmt::format("{};store @out[%i], %r", body), launch).run(arguments, launch.cube_count);
  return out;
}

TEST(Interpreter, PositionsAreLinearisedWithXFastest) {
  const auto values = [](std::string_view query) {
    return results(16, fmt::format("%r: u32 = {}", query), {.cube_dim = "2 2 1", .cube_count = {2, 1, 2}});
  };
  EXPECT_THAT(values("absolute_pos x"), ElementsAre(0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3));
  EXPECT_THAT(values("absolute_pos z"), ElementsAre(0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1));
  EXPECT_THAT(values("unit_pos"), ElementsAre(0, 1, 0, 1, 2, 3, 2, 3, 0, 1, 0, 1, 2, 3, 2, 3));
  EXPECT_THAT(values("unit_pos y"), ElementsAre(0, 0, 0, 0, 1, 1, 1, 1, 0, 0, 0, 0, 1, 1, 1, 1));
  EXPECT_THAT(values("cube_pos"), ElementsAre(0, 0, 1, 1, 0, 0, 1, 1, 2, 2, 3, 3, 2, 2, 3, 3));
  EXPECT_THAT(values("cube_dim"), Each(4));
  EXPECT_THAT(values("cube_count y"), Each(1));
  EXPECT_THAT(values("cube_count"), Each(4));
}

TEST(Interpreter, AGridWithAZeroDoesNothing) {
  EXPECT_THAT(results(1, "%r: u32 = neg %0", {.cube_count = {0, UINT32_MAX, UINT32_MAX}}), Each(99));
}

TEST(Interpreter, ReadsParameters) {
  const Launch launch{.declarations = "@a = scalar i8;@s = shared u8[5];@n = extent u64;@b = scalar bool"};
  const std::vector<std::uint64_t> arguments{~std::uint64_t{1}, 7, 2};
  EXPECT_THAT(results(1, "%a: i8 = read @a;%b: u8 = bitcast %a;%r: u32 = cast %b", launch, arguments), Each(254));
  EXPECT_THAT(results(1, "%r: u32 = read @n", launch, arguments), Each(7));
  EXPECT_THAT(results(1, "%r: u32 = length @s", launch, arguments), Each(5));
  EXPECT_THAT(results(1, "%b: bool = read @b;%r: u32 = cast %b", launch, arguments), Each(1));
  EXPECT_THAT(error_of([&] { results(1, "%r: u32 = neg %0", launch); }), HasSubstr("take 5 argument words, not 2"));
}

TEST(Interpreter, LoopArgumentsChangeAllAtOnce) {
  constexpr std::string_view kFibonacci = R"(
    %r: u32 = loop (%n: u32 = %0, %b: u32 = %1, %a: u32 = %0) {
      %done: bool = eq %n, %i
      %sum: u32 = if %done {
        break %a
      } else {
        %s: u32 = add %a, %b
        yield %s
      }
      %next: u32 = add %n, %1
      continue %next, %sum, %b
    })";
  EXPECT_THAT(results(8, kFibonacci, {.cube_dim = "8 1 1"}), ElementsAre(0, 1, 1, 2, 3, 5, 8, 13));
}

TEST(Interpreter, JumpsLeaveTheInnermostLoopOrTheKernel) {
  EXPECT_THAT(results(3, "%r: u32 = loop {;loop {;%c: bool = eq %i, %1;if %c {;return;};break;};break %i;}",
                      {.cube_dim = "3 1 1"}),
              ElementsAre(0, 99, 2));
}

TEST(Interpreter, LinesWorkLaneByLane) {
  const auto lanes = [](std::string_view line) {
    return results(4,
                   fmt::format("%ones: u32x3 = constant 1;%twos: u32x3 = splat %2;%x: u32x3 = insert %ones, %1, %3;"
                               "%low: boolx3 = lt %x, %twos;%no: bool = constant false;%l: u32x3 = {};"
                               "%r: u32 = extract %l, %i",
                               line),
                   {.cube_dim = "4 1 1"});
  };
  EXPECT_THAT(lanes("add %x, %twos"), ElementsAre(3, 5, 3, 0));
  EXPECT_THAT(lanes("select %low, %twos, %x"), ElementsAre(2, 3, 2, 0));
  EXPECT_THAT(lanes("select %no, %twos, %x"), ElementsAre(1, 3, 1, 0));
  EXPECT_THAT(lanes("insert %x, %3, %0"), ElementsAre(1, 3, 1, 0));
  EXPECT_THAT(lanes("plane_sum %x"), ElementsAre(4, 12, 4, 0));
}

TEST(Interpreter, LinesOfThreeArePackedInMemory) {
  std::vector<std::uint16_t> data{1, 2, 3, 4, 5, 6, 7};
  results(2, "%l: u16x3 = load @x[%i];%m: u16x3 = mul %l, %l;store @x[%i], %m;%r: u32 = neg %0",
          {.declarations = "@x = buffer u16x3", .cube_dim = "3 1 1"}, {address(data), 2});
  EXPECT_THAT(data, ElementsAre(1, 4, 9, 16, 25, 36, 7));
}

TEST(Interpreter, AnyNonZeroByteIsTrue) {
  std::vector<std::uint8_t> bytes{0, 2, 255};
  EXPECT_THAT(results(3, "%b: bool = load @x[%i];store @x[%i], %b;%r: u32 = cast %b",
                      {.declarations = "@x = buffer bool", .cube_dim = "3 1 1"}, {address(bytes), 3}),
              ElementsAre(0, 1, 1));
  EXPECT_THAT(bytes, ElementsAre(0, 1, 1));
}

TEST(Interpreter, AccessesOutOfBoundsOrGuardedOffTouchNothing) {
  for (const std::string_view index : {"u32 = constant 300", "i8 = constant -1", "u64 = constant 4294967296",
                                       "i64 = constant -9223372036854775808", "u8 = constant 0"}) {
    Words data(301, 5);
    const std::string body = fmt::format(
        "%k: {};%on: bool = constant {};store @x[%k], %1 if %on;%a: u32 = load @x[%k] if %on;"
        "%b: u32 = atomic_add @x[%k], %1 if %on;%r: u32 = or %a, %b",
        index, !index.starts_with("u8"));
    EXPECT_THAT(results(1, body, {.declarations = "@x = buffer u32"}, {address(data), 300}), Each(0)) << index;
    EXPECT_THAT(data, Each(5)) << index;
  }
}

TEST(Interpreter, UncheckedOutOfBoundsIsAnErrorAndItRunsAgain) {
  const Interpreter interpreter =
      interpreter_for("store @out[%i], %3 at 0:12", {.declarations = "bounds unchecked", .cube_dim = "2 1 1"});
  Words out(3);
  const std::array<std::uint64_t, 2> arguments{address(out), 3};
  EXPECT_THAT(error_of([&] { interpreter.run(arguments, {2, 1, 1}); }),
              HasSubstr("`store` is out of bounds and unchecked: index 3 of @out, whose length is 3, in unit 1 of "
                        "cube (1, 0, 0) (traced at a.cpp:12)"));
  std::ranges::fill(out, 0);
  interpreter.run(arguments, {1, 1, 1});
  EXPECT_THAT(out, ElementsAre(3, 3, 0));
}

TEST(Interpreter, LocalsBelongToAUnitAndOnlyClearZeroesThem) {
  const Launch launch{.declarations = "@l = local u32[2];@m = local u32[1]", .cube_dim = "6 1 1"};
  EXPECT_THAT(results(6, "store @l[%1], %i;clear @m;sync_cube;%r: u32 = load @l[%1]", launch),
              ElementsAre(0, 1, 2, 3, 4, 5));
  EXPECT_THAT(results(6, "store @l[%1], %3;clear @l;%r: u32 = load @l[%1]", launch), Each(0));
  EXPECT_THAT(results(6, "%r: u32 = load @l[%0]", launch), Each(::testing::Ne(0)));
}

TEST(Interpreter, BarriersInALoopOrderSharedMemory) {
  constexpr std::string_view kRotateTwice = R"(
    %u: u32 = unit_pos
    %size: u32 = cube_dim
    %above: u32 = add %u, %1
    %neighbour: u32 = rem %above, %size
    %r: u32 = loop (%n: u32 = %0, %v: u32 = %i) {
      %done: bool = eq %n, %2
      if %done {
        break %v
      }
      store @s[%u], %v
      sync_cube
      %w: u32 = load @s[%neighbour]
      sync_cube
      %next: u32 = add %n, %1
      continue %next, %w
    })";
  EXPECT_THAT(results(10, kRotateTwice, {"@s = shared u32[5]", "5 1 1", {2, 1, 1}}),
              ElementsAre(2, 3, 4, 0, 1, 7, 8, 9, 5, 6));
}

TEST(Interpreter, ADivergentBarrierIsAnErrorWithBothLines) {
  const auto error = [](std::string_view body) {
    return error_of([&] { results(6, fmt::format("%r: u32 = plane_pos;{}", body), {.cube_dim = "6 1 1"}); });
  };
  EXPECT_THAT(error("%c: bool = eq %r, %0;if %c {;return at 0:5;};sync_cube at 0:6"),
              HasSubstr("`sync_cube` must be reached by the whole cube: unit 4 of cube (0, 0, 0) waits here, but unit "
                        "0 reached `return` at a.cpp:5 (traced at a.cpp:6)"));
  EXPECT_THAT(
      error("%c: bool = lt %i, %2;if %c {;sync_plane at 0:5;} else {;sync_plane at 0:6;}"),
      HasSubstr("whole plane: unit 0 of cube (0, 0, 0) waits here, but unit 2 reached `sync_plane` at a.cpp:6"));
  EXPECT_EQ(error("%c: bool = eq %r, %0;if %c {;sync_plane;};sync_cube"), "no error");
}

TEST(Interpreter, PlanesAreRunsOfUnitsAndTheLastMayBePartial) {
  const auto values = [](std::string_view body) {
    return results(6, fmt::format("%v: u32 = add %i, %1;%c: bool = ne %i, %1;{}", body), {.cube_dim = "3 2 1"});
  };
  const std::initializer_list<std::pair<std::string_view, Words>> rows{
      {"%r: u32 = plane_dim", {4, 4, 4, 4, 4, 4}},
      {"%r: u32 = plane_pos", {0, 0, 0, 0, 1, 1}},
      {"%r: u32 = unit_pos_plane", {0, 1, 2, 3, 0, 1}},
      {"%r: u32 = plane_sum %v", {10, 10, 10, 10, 11, 11}},
      {"%r: u32 = plane_prod %v", {24, 24, 24, 24, 30, 30}},
      {"%r: u32 = plane_min %v", {1, 1, 1, 1, 5, 5}},
      {"%r: u32 = plane_max %v", {4, 4, 4, 4, 6, 6}},
      {"%r: u32 = plane_inclusive_sum %v", {1, 3, 6, 10, 5, 11}},
      {"%r: u32 = plane_exclusive_sum %v", {0, 1, 3, 6, 0, 5}},
      {"%r: u32 = plane_broadcast %v, %2", {3, 3, 3, 3, 5, 5}},
      {"%r: u32 = plane_shuffle %v, %2", {3, 3, 3, 3, 5, 6}},
      {"%r: u32 = plane_shuffle_xor %v, %3", {4, 3, 2, 1, 5, 6}},
      {"%r: u32 = plane_shuffle_up %v, %1", {1, 1, 2, 3, 5, 5}},
      {"%r: u32 = plane_shuffle_down %v, %1", {2, 3, 4, 4, 6, 6}},
      {"%far: u32 = neg %1;%r: u32 = plane_shuffle_down %v, %far", {1, 2, 3, 4, 5, 6}},
      {"%b: bool = plane_all %c;%r: u32 = cast %b", {0, 0, 0, 0, 1, 1}},
      {"%n: bool = not %c;%b: bool = plane_any %n;%r: u32 = cast %b", {1, 1, 1, 1, 0, 0}},
      {"%b: bool = plane_elect;%r: u32 = cast %b", {1, 0, 0, 0, 1, 0}},
      {"%b: u64 = plane_ballot %c;%r: u32 = cast %b", {13, 13, 13, 13, 3, 3}},
  };
  for (const auto& [body, expected] : rows) EXPECT_EQ(values(body), expected) << body;
}

TEST(Interpreter, AtomicsReturnTheOldValue) {
  const std::initializer_list<std::pair<std::string_view, std::int64_t>> rows{
      {"add @x[%0], %v", 2},
      {"sub @x[%0], %v", 10},
      {"min @x[%0], %v", -4},
      {"max @x[%0], %v", 6},
      {"and @x[%0], %v", 4},
      {"or @x[%0], %v", -2},
      {"xor @x[%0], %v", -6},
      {"swap @x[%0], %v", -4},
      {"compare_swap @x[%0], %six, %v", -4},
      {"compare_swap @x[%0], %v, %v", 6},
  };
  for (const auto& [atomic, expected] : rows) {
    std::vector<std::int64_t> data{6};
    const std::string body =
        fmt::format("%v: i64 = constant -4;%six: i64 = constant 6;%old: i64 = atomic_{};%r: u32 = cast %old", atomic);
    EXPECT_THAT(results(1, body, {.declarations = "@x = buffer i64"}, {address(data), 1}), Each(6)) << atomic;
    EXPECT_THAT(data, Each(expected)) << atomic;
  }

  std::vector<float> total{0.5F};
  results(1, "%v: f32 = cast %i;%old: f32 = atomic_add @x[%0], %v;%r: u32 = neg %0",
          {.declarations = "@x = buffer f32", .cube_dim = "5 1 1"}, {address(total), 1});
  EXPECT_THAT(total, Each(10.5F));
}

TEST(Interpreter, ThreadsCanShareAnInterpreterAndABuffer) {
  const auto counter = [] { return interpreter_for("%r: u32 = atomic_add @out[%0], %1", {.cube_dim = "100 1 1"}); };
  const Interpreter one = counter();
  const Interpreter other = counter();
  Words out(1);
  const std::array<std::uint64_t, 2> arguments{address(out), 1};
  {
    std::vector<std::jthread> threads;
    for (const Interpreter* interpreter : {&one, &one, &other}) {
      threads.emplace_back([interpreter, &arguments] { interpreter->run(arguments, {2000, 1, 1}); });
    }
  }
  EXPECT_THAT(out, Each(600'000));
}

TEST(Interpreter, RunsWithoutAllocating) {
  const std::uint64_t at_start = kiln::testing::allocations();
  const Interpreter interpreter =
      interpreter_for("clear @l;store @s[%i], %i;sync_cube;%r: u32 = plane_sum %i;store @out[%0], %r",
                      {.declarations = "@s = shared u32[4];@l = local u8[3]", .cube_dim = "4 1 1"});
  Words out(1);
  const std::array<std::uint64_t, 2> arguments{address(out), 1};
  const std::uint64_t before = kiln::testing::allocations();
  interpreter.run(arguments, {2, 1, 1});
  EXPECT_EQ(kiln::testing::allocations(), before);
  EXPECT_GT(before, at_start);
  EXPECT_THAT(out, Each(22));
}

TEST(Interpreter, NamesItsLimits) {
  EXPECT_THAT(error_of([] { interpreter_for("", {.cube_dim = "41 25 1"}); }), HasSubstr("1 to 1024 units in a cube"));
  EXPECT_THAT(error_of([] { Interpreter(parse(kir("", "return"), "k.kir"), 0); }), HasSubstr("1 to 64 units, not 0"));
  EXPECT_THAT(error_of([] { interpreter_for("%r: u32 = load @s[%0]", {"@s = shared u32[4000000000]"}); }),
              HasSubstr("the interpreter's limit is 4294967296"));
}

}  // namespace
}  // namespace kiln::ir
