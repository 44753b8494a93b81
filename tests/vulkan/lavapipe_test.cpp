// How the `vulkan` and `webgpu` devices deal with lavapipe's limits and faults. KILN_DEVICE chooses between them.
#include <kiln/kiln.hpp>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <filesystem>
#include <functional>
#include <limits>
#include <thread>

#include "tests/support/errors.hpp"

namespace kiln {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

const Client& client() {
  static const Client opened = Client::open();
  return opened;
}

auto names_line(int line, const std::string& cause) {
  return AllOf(HasSubstr(fmt::format("lavapipe_test.cpp:{}: ", line)), HasSubstr(cause));
}

// More than the driver allows however often kiln repeats a loop's body.
constexpr u32 kTooMany = 20'000'000;

constexpr int kCountLine = __LINE__ + 3;
void count(Array<u32> out, Val<u32> trips) {
  Var<u32> sum = 0;
  for (const Val<u32> trip : range(trips)) sum += trip | 1;
  out[0] = sum;
}

void launch_count(const Client& on, const Buffer<u32>& out, u32 trips) {
  Kernel{"count", count}.launch(on, {1}, {1}, out, trips);
}

// `body` has its long loop on `line`, and the kernel's other loops are short.
void expect_cut(int line, u32 units, void (*body)(Array<u32>, Val<u32>)) {
  const Buffer<u32> data = client().zeros<u32>(64);
  Kernel{"long", body}.launch(client(), {2}, {units}, data, 3);
  EXPECT_EQ(error_of([&] { client().sync(); }), "no error") << "line " << line;
  Kernel{"long", body}.launch(client(), {2}, {units}, data, kTooMany);
  EXPECT_THAT(error_of([&] { (void)client().download(data); }), names_line(line, "was cut short"));
}

TEST(CutLoops, AreFoundInEachKindOfLoop) {
  ASSERT_EQ(client().properties().max_loop_trips, 65'535);
  // One unit of a vector stays in the loop, and a shorter loop comes before it and after it.
  expect_cut(__LINE__ + 3, 8, [](Array<u32> data, Val<u32> trips) {
    Var<u32> x = unit_pos();
    for (const Val<u32> i : range(trips % 5)) x += i | 1;
    if_(unit_pos() == 5, [&] { while_([&] { return x < trips; }, [&] { x += 1; }); });
    for (const Val<u32> i : range(trips % 7)) x += i | 1;
    data[absolute_pos()] = x;
  });
  // Neither loop is long by itself, and a unit returns from inside both.
  expect_cut(__LINE__ + 1, 3, [](Array<u32> data, Val<u32> trips) {
    for (const Val<u32> i : range(trips / 4096)) {
      for (const Val<u32> j : range(4096)) return_if(i + j == trips);
      data[absolute_pos()] += i;
      return_if(i > trips / 8192);
    }
  });
  // Only one of the cube's vectors runs out, and then passes fewer barriers than the others.
  expect_cut(__LINE__ + 2, 32, [](Array<u32> data, Val<u32> trips) {
    Var<u32> x = 0;
    for (const Val<u32> i : range(trips % 3 + 2)) {
      for (const Val<u32> j : range(select(unit_pos() == 20, trips, 1))) x += j | i;
      sync_cube();
    }
    data[absolute_pos()] = x;
  });
  // The loop that spends the trips is the one that retries a float atomic.
  expect_cut(__LINE__ + 2, 8, [](Array<u32> data, Val<u32> trips) {
    const Shared<f32> greatest(1);
    for (const Val<u32> i : range(min(trips, 60'000))) atomic_max(greatest, 0, cast<f32>((i * 8) + unit_pos()));
    data[absolute_pos()] = cast<u32>(greatest[0]);
  });
}

// The driver unrolls these inner loops, so that they spend none of its trips. kiln must not keep it from that.
TEST(CutLoops, AreNotMadeOfShortInnerLoops) {
  constexpr u32 kTrips = 50'000;
  const auto body = [](Array<u32> data, Val<u32> trips) {
    Var<u32> x = data[unit_pos()];
    for (const Val<u32> trip : range(trips)) {
      for (const Val<i32> i : range(Val<i32>(20), 0, -1)) x = (x * 3) + cast<u32>(i);
      x += trip;
    }
    data[unit_pos()] = x;
  };
  const Buffer<u32> data = client().zeros<u32>(1);
  Kernel{"inner", +body}.launch(client(), {1}, {1}, data, kTrips);
  u32 x = 0;
  for (u32 trip = 0; trip < kTrips; x += trip++) {
    for (u32 i = 20; i > 0; --i) x = (x * 3) + i;
  }
  EXPECT_THAT(client().download(data), ElementsAre(x));
}

TEST(CutLoops, AreReportedOnceByTheNextWaitAndLeaveTheClientWorking) {
  const Buffer<u32> out = client().zeros<u32>(1);
  launch_count(client(), out, kTooMany);
  // There are more launches than words to report in.
  for (u32 more = 0; more < 5000; ++more) launch_count(client(), out, 4);
  EXPECT_THAT(error_of([] { client().sync(); }), names_line(kCountLine, "65535 trips"));
  for (u32 more = 0; more < 3; ++more) launch_count(client(), out, 65'536);
  EXPECT_THAT(client().download(out), ElementsAre(65'536U / 2 * 65'536));
}

TEST(CutLoops, AreReportedToTheirOwnStream) {
  const Stream failing(client());
  const Stream other(client());
  const Buffer<u32> out = client().zeros<u32>(2);
  launch_count(failing, out.slice(0, 1), kTooMany);
  launch_count(client(), out.slice(1, 2), 2);  // The client's own work follows that of the streams.
  launch_count(other, out.slice(1, 2), 4);
  EXPECT_THAT(other.download(out.slice(1, 2)), ElementsAre(8));
  EXPECT_THAT(error_of([] { client().sync(); }), names_line(kCountLine, "was cut short"));
  EXPECT_THAT(error_of([&] { failing.sync(); }), names_line(kCountLine, "was cut short"));
  EXPECT_EQ(error_of([&] { failing.sync(); }), "no error");
}

TEST(CutLoops, AreReportedToTheirOwnThreadWhoeverWaitsFirst) {
  const Buffer<u32> out = client().zeros<u32>(1);
  launch_count(client(), out, kTooMany);
  std::jthread([] { EXPECT_THAT(error_of([] { client().sync(); }), HasSubstr("was cut short")); }).join();
  EXPECT_THAT(error_of([] { client().sync(); }), HasSubstr("was cut short"));
  EXPECT_EQ(error_of([] { client().sync(); }), "no error");
}

TEST(CutLoops, AreReportedAtEachReplayOfAGraph) {
  const Buffer<u32> out = client().zeros<u32>(1);
  const LaunchGraph cut(client(), [&](const Client& on) { launch_count(on, out, kTooMany); });
  const LaunchGraph whole(client(), [&](const Client& on) { launch_count(on, out, 4); });
  const Stream stream(client());
  for (const Client& on : {client(), Client(stream)}) {
    whole.launch(on);
    EXPECT_THAT(on.download(out), ElementsAre(8));
    cut.launch(on);
    EXPECT_THAT(error_of([&] { on.sync(); }), names_line(kCountLine, "was cut short"));
  }
}

TEST(CutLoops, AreReportedByAKernelFromTheDiskCache) {
  const std::filesystem::path folder = std::filesystem::path(::testing::TempDir()) / fmt::format("cut{}", getpid());
  const std::string device = client().properties().name;
  setenv("KILN_CACHE", "on", 1);
  for (const u64 disk_hits : {0, 1}) {
    const Client fresh = Client::open(device, {.cache_dir = folder});
    launch_count(fresh, fresh.zeros<u32>(1), kTooMany);
    EXPECT_THAT(error_of([&] { fresh.sync(); }), names_line(kCountLine, "was cut short"));
    EXPECT_EQ(fresh.statistics().disk_hits, disk_hits);
  }
  std::filesystem::remove_all(folder);
}

constexpr int kNestLine = __LINE__ + 5;
void nest_loops(Array<u32> data, Comptime<u32> depth) {
  Var<u32> sum = 0;
  const std::function<void(u32)> nest = [&](u32 level) {
    if (level > *depth) return;
    for (const Val<u32> trip : range(data[level % 40 == 0 ? 1 : 0])) sum += trip + 1, nest(level + 1);
  };
  nest(1);
  data[0] = sum;
}

TEST(NestedLoops, WorkUpToTheDriversLimitAndAreRefusedBeyondIt) {
  const Buffer<u32> data = client().upload<u32>({1, 2});
  const auto launch = [&](u32 depth) { Kernel{"nest", nest_loops}.launch(client(), {1}, {1}, data, depth); };
  for (const u32 depth : {81, 255})
    EXPECT_THAT(error_of([&] { launch(depth); }), names_line(kNestLine, "can nest only 80"));
  launch(80);
  EXPECT_EQ(client().download(data)[0], 39 + 3 + (2 * (39 + 3)));
}

template <class... T, class Body>
void for_each_type(const Body& body) {
  (body(T{}), ...);
}

template <class Body>
void for_each_integer_type(const Body& body) {
  for_each_type<i8, u8, i16, u16, i32, u32, i64, u64>(body);
}

// The ends of every width, with their neighbours.
std::vector<u64> edges() {
  std::vector<u64> numbers{0, 5, ~u64{0}, ~u64{4}};
  for (const u32 bits : {7, 8, 15, 16, 31, 32, 63}) {
    const u64 power = u64{1} << bits;
    numbers.insert(numbers.end(), {power - 1, power, -power, -power - 1});
  }
  return numbers;
}

// One bit for each comparison, in each order. It takes traced values and plain ones alike.
template <class A, class B, class ToBit>
auto compare_every_way(const A& a, const B& b, const ToBit& bit) {
  return bit(a < b, 0) | bit(a <= b, 1) | bit(a > b, 2) | bit(a >= b, 3) | bit(a == b, 4) | bit(b != a, 5);
}

template <class To>
void compare_with_edges(const Val<To>& value, const Array<u32>& out, Var<u32>& next) {
  const auto bit = [](Val<bool> is_true, u32 place) { return cast<u32>(is_true) << place; };
  for (const u64 edge : edges()) out[next++] = compare_every_way(value, static_cast<To>(edge), bit);
}

template <class From>
void convert_and_compare(Array<u32> out, Array<const From> in, Val<u32> results) {
  Var<u32> next = unit_pos() * results;
  for_each_integer_type([&]<class To>(To) { compare_with_edges(cast<To>(in[unit_pos()]), out, next); });
}

TEST(ConvertedIntegers, CompareWithConstantsAsInPlainCpp) {
  const std::vector<u64> numbers = edges();
  for_each_integer_type([&]<class From>(From) {
    const std::vector<From> in(numbers.begin(), numbers.end());
    std::vector<u32> expected;
    for (const From number : in) {
      for_each_integer_type([&]<class To>(To) {
        const auto bit = [](bool is_true, u32 place) { return u32{is_true} << place; };
        for (const u64 edge : numbers)
          expected.push_back(compare_every_way(static_cast<To>(number), static_cast<To>(edge), bit));
      });
    }
    const Buffer<u32> out = client().zeros<u32>(expected.size());
    Kernel{"convert_and_compare", convert_and_compare<From>}.launch(client(), {1}, {static_cast<u32>(in.size())}, out,
                                                                    client().upload(in), expected.size() / in.size());
    EXPECT_TRUE(client().download(out) == expected) << "from " << typeid(From).name();
  });
}

// kiln keeps this loop, but the driver unrolls it and then finds a constant in each comparison and shift.
void compare_with_counter(Array<i64> out, Array<const i32> in) {
  const Val<i64> wide = cast<i64>(in[0]);
  for (const Val<u32> trip : range(32)) {
    const Val<i64> number = cast<i64>(trip) - 32;
    out[trip] = cast<i64>(wide < number) + (wide << number);
  }
}

TEST(ConvertedIntegers, CompareWithConstantsThatOnlyTheDriverFinds) {
  const Buffer<i64> out = client().zeros<i64>(32);
  Kernel{"compare_with_counter", compare_with_counter}.launch(client(), {1}, {1}, out, client().upload<i32>({-9}));
  const std::vector<i64> found = client().download(out);
  for (i64 trip = 0; trip < 32; ++trip) EXPECT_EQ(found[trip], i64{-9 < trip - 32} + (i64{-9} << (trip + 32))) << trip;
}

// The driver's compiler would crash.
TEST(LocalArrays, OfMoreNumbersThanLlvmCanCountAreRefused) {
  constexpr int kLine = __LINE__ + 2;
  const auto roomy = [](Array<u32> data) {
    Local<u32> room(1 << 16);
    room[data[0]] = 7;
    data[1] = room[data[1]];
  };
  EXPECT_THAT(error_of([&] { Kernel{"roomy", roomy}.launch(client(), {1}, {1}, client().zeros<u32>(2)); }),
              names_line(kLine, "65536 numbers exceeds the limit of 65535"));
}

}  // namespace
}  // namespace kiln
