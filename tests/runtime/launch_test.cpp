// The kernel cache, arguments of users' own, and threads.
#include <kiln/kiln.hpp>

#include <gmock/gmock.h>

#include <atomic>
#include <filesystem>
#include <latch>
#include <thread>

#include "tests/support/allocations.hpp"
#include "tests/support/errors.hpp"

namespace {

// A parameter type of a user's own: an array, with a run-time scale and a comptime stride.
struct Scaled {
  kiln::Array<const kiln::f32> data;
  kiln::Val<kiln::f32> scale;
  kiln::u32 stride;

  kiln::Val<kiln::f32> operator[](kiln::Val<kiln::u32> index) const { return scale * data[index * stride]; }
};

struct ScaledLaunch {
  kiln::Buffer<kiln::f32> data;
  kiln::f32 scale;
  kiln::u32 stride;

  void register_with(kiln::KernelLauncher& launcher) const {
    if (stride == 0) launcher.refuse("the stride is 0");
    launcher.add_buffer(data);
    launcher.add_scalar(scale);
    launcher.add_key(stride);
  }
};

}  // namespace

template <>
struct kiln::ParameterTraits<Scaled> {
  using Argument = ScaledLaunch;
  static Scaled trace(ParameterReader& reader, const Argument& argument) {
    return {reader.array<const f32>(), reader.scalar<f32>(), argument.stride};
  }
};

namespace kiln {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::atomic<u32> traces = 0;

void add_to(Array<u32> sums, Val<u32> amount, Comptime<u32> times) {
  ++traces;
  atomic_add(sums, absolute_pos(), amount * *times);
}
constexpr Kernel kAddTo{"add_to", add_to};

TEST(Cache, KeysOnWhatChangesTheCodeAndNothingElse) {
  const Client client = Client::open();
  const Buffer<u32> sums = client.zeros<u32>(4);
  const auto compiles_after = [&](CubeCount count, CubeDim dim, const Buffer<u32>& buffer, u32 amount, u32 times) {
    kAddTo.launch(client, count, dim, buffer, amount, times);
    return client.statistics().compiles;
  };
  EXPECT_EQ(compiles_after({1}, {2}, sums, 1, 1), 1);
  EXPECT_EQ(compiles_after({2}, {2}, sums.slice(1, 4), 10, 1), 1);
  EXPECT_EQ(compiles_after({1}, {2}, sums, 1, 100), 2);
  EXPECT_EQ(compiles_after({1}, {1}, sums, 1000, 1), 3);
  EXPECT_THAT(client.download(sums), ElementsAre(1101, 111, 10, 10));
}

TEST(Cache, ALayoutsLengthIsNoPartOfTheKey) {
  const Client client = Client::open();
  const Buffer<u32> out = client.zeros<u32>(1);
  const Kernel kernel{"length", [](Array<u32> seen, SimpleLayout layout) { seen[0] = layout.shape(); }};
  for (const u32 length : {4, 8}) kernel.launch(client, {1}, {1}, out, SimpleLayoutLaunch{length, 4});
  EXPECT_EQ(client.statistics().compiles, 1);
  kernel.launch(client, {1}, {1}, out, SimpleLayoutLaunch::from_shape({}, 1));
  EXPECT_EQ(client.statistics().compiles, 2);
  EXPECT_THAT(client.download(out), ElementsAre(1));
}

TEST(Cache, AHitNeitherTracesNorAllocates) {
  const Client client = Client::open();
  const Buffer<u32> sums = client.zeros<u32>(1 << 16);
  const Kernel with_tensor{"with_tensor", [](Tensor<Line<u32>> tensor) { tensor[0] = tensor[1] + tensor.shape(1); }};
  const auto launch_all = [&] {
    kAddTo.launch(client, {1}, {64}, sums, 1, 2);
    kAddTo.launch(client, {1024}, {64}, sums, 1, 2);
    with_tensor.launch(client, {1}, {1}, lines(TensorHandle{sums, {256, 256}}, 4));
    client.sync();
  };
  launch_all();
  const u32 traces_before = traces;
  const u64 allocations_before = testing::allocations();
  for (u32 round = 0; round < 10; ++round) launch_all();
  EXPECT_EQ(testing::allocations(), allocations_before);
  EXPECT_EQ(traces, traces_before);
}

TEST(Threads, ShareAClientAndCompileAKernelOnce) {
  constexpr u32 kThreads = 6;
  const Client client = Client::open();
  const Buffer<u32> sums = client.zeros<u32>(1 << 14);
  const u32 traces_before = traces;
  std::latch start(kThreads);
  std::vector<std::jthread> threads;
  for (u32 index = 0; index < kThreads; ++index) {
    threads.emplace_back([&, index] {
      start.arrive_and_wait();
      for (u32 round = 0; round < 10; ++round) kAddTo.launch(client, {256}, {64}, sums, 1, 1 + (index % 2));
    });
  }
  threads.clear();
  EXPECT_EQ(traces - traces_before, 2);
  EXPECT_EQ(client.statistics().compiles, 2);
  EXPECT_EQ(client.download(sums), std::vector<u32>(1 << 14, 90));
}

TEST(Arguments, OfAUsersOwnType) {
  const Client client = Client::open();
  const Buffer<f32> data = client.upload<f32>({1, 2, 3, 4});
  const Buffer<f32> out = client.zeros<f32>(2);
  const Kernel kernel{"scaled", [](Array<f32> to, Scaled from) { to[absolute_pos()] += from[absolute_pos()]; }};
  kernel.launch(client, {1}, {2}, out, {data, 10, 1});
  kernel.launch(client, {1}, {2}, out, {data, 100, 1});
  EXPECT_EQ(client.statistics().compiles, 1);
  kernel.launch(client, {1}, {2}, out, {data, 1000, 2});
  EXPECT_THAT(client.download(out), ElementsAre(1110, 3220));
  EXPECT_THAT(error_of([&] { kernel.launch(client, {1}, {2}, out, {data, 1, 0}); }),
              AllOf(HasSubstr("launch_test.cpp:"), HasSubstr("argument 2: the stride is 0")));
}

TEST(Arguments, ThatCannotWorkAreRefusedByNumber) {
  const Client client = Client::open();
  const Buffer<u32> own = client.zeros<u32>(6);
  const Buffer<u32> foreign = Client::open().zeros<u32>(6);
  const Kernel by_lines{"by_lines", [](Array<Line<u32>> out) { out[0] = out[1]; }};
  const Kernel by_tensor{"by_tensor", [](Tensor<u32> out) { out[0] = 0; }};
  EXPECT_THAT(error_of([&] { kAddTo.launch(client, {1}, {1}, foreign, 1, 1); }), HasSubstr("another client"));
  EXPECT_THAT(error_of([&] { (void)client.download(foreign); }), HasSubstr("another client"));
  EXPECT_THAT(error_of([&] { kAddTo.launch(client, {1}, {1}, {}, 1, 1); }), HasSubstr("argument 1: "));
  EXPECT_THAT(error_of([&] { kAddTo.launch(client, {1}, {1}, own, -1, 1); }),
              HasSubstr("argument 2: -1 does not fit in u32"));
  EXPECT_THAT(error_of([&] { kAddTo.launch(client, {1}, {0}, own, 1, 1); }), HasSubstr("has no units"));
  EXPECT_THAT(error_of([&] { by_lines.launch(client, {1}, {1}, lines(own, 4)); }),
              HasSubstr("length, 6, is not a multiple of its line size, 4"));
  EXPECT_THAT(error_of([&] { by_lines.launch(client, {1}, {1}, lines(own, 0)); }), HasSubstr("from 1 to 64"));
  EXPECT_THAT(error_of([&] { by_tensor.launch(client, {1}, {1}, {own, {2, 4}}); }), HasSubstr("reaches past the end"));
  EXPECT_THAT(error_of([&] { SimpleLayoutLaunch::from_handle(TensorHandle{own, {2, 3}, {1, 2}}, 1); }),
              HasSubstr("dense"));
  EXPECT_THAT(error_of([&] { (void)own.slice(4, 7); }), HasSubstr("[4, 7) from a buffer of 6"));
  kAddTo.launch(client, {1}, {6}, own, 2, 3);
  EXPECT_EQ(client.download(own), std::vector<u32>(6, 6));
}

TEST(Devices, ThatDoNotExistAreRefusedWithTheChoices) {
  EXPECT_THAT(error_of([] { Client::open("abacus"); }), AllOf(HasSubstr("\"abacus\""), HasSubstr("interp")));
  EXPECT_THAT(error_of([] { Client::open("interp:1"); }), HasSubstr("interp:0"));
  EXPECT_THAT(error_of([] { Client::open("interp", {.plane_dim = 5}); }), HasSubstr("not 5"));
}

TEST(Buffers, OutliveTheirClient) {
  Buffer<u32> kept = Client::open().zeros<u32>(8);
  kept = kept.slice(2, 5);
  EXPECT_EQ(kept.size(), 3);
}

TEST(Buffers, ThatAreDroppedStayUntilTheirLaunchHasRun) {
  const Client client = Client::open();
  const Buffer<u32> total = client.zeros<u32>(1);
  const Kernel gather{"gather", [](Array<u32> sum, Array<const u32> in) { atomic_add(sum, 0, in[absolute_pos()]); }};
  for (u32 round = 1; round <= 100; ++round)
    gather.launch(client, {4}, {64}, total, client.upload(std::vector<u32>(256, round)));
  EXPECT_THAT(client.download(total), ElementsAre(256 * 5050));
}

TEST(Buffers, ThatReuseMemoryAreZeroedAgain) {
  const Client client = Client::open();
  for (const u32 size : {1, 1000, 1000, 5 << 20, 5 << 20}) {
    const Buffer<u32> buffer = client.zeros<u32>(size);
    kAddTo.launch(client, {1}, {1}, buffer.slice(size - 1, size), 7, 1);
    std::vector<u32> expected(size);
    expected.back() = 7;
    EXPECT_TRUE(client.download(buffer) == expected) << size;
  }
}

TEST(Timing, RunsTheWorkOnceAndPassesOnItsErrors) {
  const Client client = Client::open();
  const Buffer<u32> sums = client.zeros<u32>(1 << 12);
  EXPECT_GT(client.time([&] { kAddTo.launch(client, {64}, {64}, sums, 3, 1); }).count(), 0);
  EXPECT_THROW(client.time([&] { kAddTo.launch(client, {1}, {0}, sums, 1, 1); }), Error);
  EXPECT_EQ(client.download(sums), std::vector<u32>(1 << 12, 3));
}

TEST(Dump, WritesEachAcceptedKernelUnderASafeName) {
  const std::filesystem::path root = ::testing::TempDir() + "kiln-dump-" + std::to_string(getpid());
  const std::filesystem::path folder = root / "a b";
  setenv("KILN_DUMP", folder.c_str(), 1);
  const Client client = Client::open();
  Kernel{"../up", add_to}.launch(client, {1}, {1}, client.zeros<u32>(1), 1, 1);
  const Kernel divergent{"divergent", [] { if_(unit_pos() == 0, [] { sync_cube(); }); }};
  EXPECT_THROW(divergent.launch(client, {1}, {2}), Error);
  unsetenv("KILN_DUMP");
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) names.push_back(entry.path().filename());
  std::filesystem::remove_all(root);
  EXPECT_THAT(names, ::testing::Contains(::testing::MatchesRegex("_up-[0-9a-f]{16}\\.kir")));
  EXPECT_THAT(names, ::testing::Each(::testing::StartsWith("_up-")));
  EXPECT_EQ(names.size(), client.properties().name == "interp" ? 1 : 2);
}

}  // namespace
}  // namespace kiln
