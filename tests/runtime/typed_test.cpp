// Typed launches of kiln's own compiled kernels, and streams. One program serves `cpu`, `cuda` and `hip`.
#include <kiln/kiln.hpp>

#include <gmock/gmock.h>

#include <numeric>
#include <thread>

#include "tests/support/errors.hpp"

namespace kiln {
namespace {

using ::testing::AllOf;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

enum class Mode : u8 { plain };
struct Pair {
  f32 a, b;
};
static_assert(KernelParameter<Buffer<f32>> && KernelParameter<bool> && KernelParameter<Mode> && KernelParameter<Pair>);
static_assert(!KernelParameter<f32*> && !KernelParameter<f32&> && !KernelParameter<const f32> &&
              !KernelParameter<long double>);
static_assert(!KernelParameter<std::vector<f32>> && !KernelParameter<std::span<f32>> &&
              !KernelParameter<std::string_view>);

// `to = from * factor + 1`, slowly, so that a launch that is not waited for shows.
void step(Array<u32> to, Array<const u32> from, Val<u32> factor) {
  Var<u32> noise = factor;
  for (Val<u32> i : range(3000)) noise = noise * noise + i;
  to[absolute_pos()] = from[absolute_pos()] * factor + 1 + select(noise == 12345, 1U, 0U);
}
constexpr Kernel kStep{"one step", step};
using Step = TypedKernel<Buffer<u32>, Buffer<u32>, u32>;

class Typed : public ::testing::Test {
 protected:
  template <class K, class... Arguments>
  Module module_of(const K& kernel, const Arguments&... arguments) const {
    const DeviceProperties& device = client_.properties();
    const auto by = [&](const auto& compiler) {
      return Module(client_, kernel.compile(compiler, kBlock, arguments...));
    };
#ifdef KILN_HAS_CPU
    if (device.name == "cpu") return by(CpuCompiler{});
#endif
    return device.name == "cuda" ? by(CudaCompiler({.arch = device.arch})) : by(HipCompiler({.arch = device.arch}));
  }

  static constexpr CubeDim kBlock{4};
  Client client_ = Client::open();
  Buffer<u32> a_ = client_.upload<u32>({0, 1, 2, 3});
  Buffer<u32> b_ = client_.zeros<u32>(4);
  Module module_ = module_of(kStep, b_, a_, 0);
  Step step_{module_, "one step"};
  Stream stream_{client_};
  Launcher<Buffer<u32>, Buffer<u32>, u32> launcher_{stream_, step_, {{1}, kBlock}};
};

TEST_F(Typed, LaunchesWithAndWithoutAStream) {
  step_.launch({{1}, kBlock}, b_, a_, 2);
  step_.launch({{1}, kBlock, 0, stream_}, a_, b_, 10);
  step_.launch({{0}, kBlock}, a_, b_, 99);
  kStep.launch(client_, {1}, kBlock, b_, a_, 1);
  EXPECT_THAT(client_.download(b_), ElementsAre(12, 32, 52, 72));
}

TEST_F(Typed, TakesNoArgumentsOrMany) {
  TypedKernel<>{module_of(Kernel{"none", [] {}}), "none"}.launch({{1}, kBlock});
  [&]<std::size_t... kIndex>(std::index_sequence<kIndex...> /*indices*/) {
    using Types = std::tuple<u8, f64, i16, bool, f32, i64>;
    const Kernel many{"many", [](Array<f64> out, Val<std::tuple_element_t<kIndex % 6, Types>>... x) {
                        ((out[kIndex] = cast<f64>(x)), ...);
                      }};
    const Buffer<f64> out = client_.zeros<f64>(sizeof...(kIndex));
    const TypedKernel<Buffer<f64>, std::tuple_element_t<kIndex % 6, Types>...> typed{
        module_of(many, out, std::tuple_element_t<kIndex % 6, Types>{}...), "many"};
    typed.launch({{1}, kBlock}, out, static_cast<std::tuple_element_t<kIndex % 6, Types>>(kIndex)...);
    EXPECT_THAT(client_.download(out), ElementsAre(kIndex % 6 == 3 ? 1 : kIndex...));
  }(std::make_index_sequence<30>{});
}

TEST_F(Typed, ChecksTheSignatureWhenItIsLookedUp) {
  EXPECT_THAT(error_of([&] { Step{module_, "two steps"}; }),
              AllOf(HasSubstr("no kernel \"two steps\""), HasSubstr("\"one step\"")));
  EXPECT_THAT(error_of([&] { TypedKernel<Buffer<u32>>{module_, "one step"}; }),
              HasSubstr("takes 3 arguments (Buffer<u32>, Buffer<u32>, u32), not 1"));
  EXPECT_THAT(error_of([&] { TypedKernel<Buffer<u32>, Buffer<u32>, f32>{module_, "one step"}; }),
              HasSubstr("argument 3 must be u32, not f32"));
  EXPECT_THAT(error_of([&] { TypedKernel<Buffer<u32>, u64, u32>{module_, "one step"}; }),
              HasSubstr("argument 2 must be Buffer<u32>, not u64"));
}

TEST_F(Typed, RefusesWhatTheCompilerDidNotExpect) {
  const Client other = Client::open();
  EXPECT_THAT(error_of([&] { step_.launch({{1}, {8}}, b_, a_, 1); }),
              AllOf(HasSubstr("typed_test.cpp:"), HasSubstr("a block of (4, 1, 1)")));
  EXPECT_THAT(error_of([&] { step_.launch({{1}, kBlock}, a_, a_, 1); }), HasSubstr("argument 1: it overlaps"));
  EXPECT_THAT(error_of([&] { step_.launch({{1}, kBlock, 16}, b_, a_, 1); }), HasSubstr("shared_bytes must be 0"));
  EXPECT_THAT(error_of([&] { step_.launch({{1}, kBlock}, b_, {}, 1); }),
              HasSubstr("argument 2: the buffer has no memory"));
  EXPECT_THAT(error_of([&] { step_.launch({{1}, kBlock}, b_, other.zeros<u32>(4), 1); }), HasSubstr("another client"));
  EXPECT_THAT(error_of([&] { step_.launch({{1}, kBlock, 0, Stream(other)}, b_, a_, 1); }),
              HasSubstr("stream belongs to another client"));
  EXPECT_THAT(error_of([&] { step_.launch({{40000, 40000}, kBlock}, b_, a_, 1); }), HasSubstr("absolute_pos<u64>()"));
  EXPECT_THAT(error_of([&] { Stream(other).wait_for(stream_.record()); }), HasSubstr("another client"));

  const Kernel by_lines{"lines", [](Array<Line<u32>> all) { all[0] = all[0] + 1; }};
  const TypedKernel<Buffer<u32>> typed{module_of(by_lines, lines(a_, 2)), "lines"};
  EXPECT_THAT(error_of([&] { typed.launch({{1}, kBlock}, a_.slice(1, 3)); }), HasSubstr("starts within a line"));
  EXPECT_THAT(error_of([&] { typed.launch({{1}, kBlock}, a_.slice(0, 3)); }),
              HasSubstr("not a multiple of its line size"));
  EXPECT_THAT(client_.download(b_), Each(0));
}

TEST_F(Typed, RefusesCodeForAnotherKindOfDevice) {
  EXPECT_THAT(error_of([&] {
                Module(client_, kStep.compile(CudaCompiler({.stage = CudaCompiler::Stage::source}), kBlock, a_, b_, 0));
              }),
              HasSubstr("only to source"));
  EXPECT_THAT(error_of([] { Module::from_source(Client::open("interp"), ""); }),
              HasSubstr("\"interp\" cannot load CUDA or HIP source"));
}

TEST_F(Typed, AHandleCanBePolledAndOrdersAnotherStream) {
  const Stream second(client_);
  for (u32 round = 0; round < 10; ++round) {
    launcher_.launch_async(b_, a_, 1).order_before(second);
    Launcher{second, step_, {{1}, kBlock}}.launch_async(a_, b_, 1).order_before(stream_);
  }
  const auto last = launcher_.launch_async(b_, a_, 1);
  while (!last.is_done()) std::this_thread::yield();
  last.wait();
  EXPECT_THAT(client_.download(b_), ElementsAre(21, 22, 23, 24));
}

TEST_F(Typed, ALaunchThatWaitsFollowsTheStreamsEarlierWork) {
  for (u32 round = 0; round < 10; ++round) {
    launcher_.launch_async(b_, a_, 1);
    launcher_.launch(a_, b_, 1);
    launcher_.launch(b_, a_, 1);
    launcher_.launch(a_, b_, 1);
  }
  EXPECT_THAT(client_.download(a_), ElementsAre(40, 41, 42, 43));
}

TEST_F(Typed, ALaunchThatWaitsThrowsTheStreamsFailureOnce) {
  const Kernel below{"below", [](Array<const u32> data, Val<u32> limit) { assert_(data[unit_pos()] < limit); }};
  for (const bool tells_client : {false, true}) {
    below.launch(stream_, {1}, kBlock, a_, 1);
    if (tells_client) {
      EXPECT_THAT(error_of([&] { client_.sync(); }), HasSubstr("assertion failed"));
    }
    EXPECT_THAT(error_of([&] { launcher_.launch(b_, a_, 1); }), HasSubstr("assertion failed"));
    launcher_.launch(b_, a_, 2);
    EXPECT_THAT(client_.download(b_), ElementsAre(1, 3, 5, 7));
  }
}

TEST_F(Typed, WhatIsDroppedLastsUntilItsLaunchHasRun) {
  std::vector<Buffer<u32>> results;
  const Stream second(client_);
  for (u32 round = 0; round < 20; ++round) {
    results.push_back(client_.empty<u32>(4));
    step_.launch({{1}, kBlock, 0, stream_}, results.back(), client_.upload(std::vector<u32>(4, round)), 1);
    step_.launch({{1}, kBlock, 0, second}, client_.empty<u32>(4), a_, 1000);
  }
  Step{module_of(kStep, b_, a_, 0), "one step"}.launch({{1}, kBlock, 0, second}, b_, a_, 0);
  for (u32 round = 0; round < 20; ++round) EXPECT_THAT(client_.download(results[round]), Each(round + 1));
  EXPECT_THAT(client_.download(b_), Each(1));
}

TEST_F(Typed, WithAsyncCopiesMutableDataBack) {
  std::vector<u32> out(4);
  const std::array<u32, 4> in{1, 2, 3, 4};
  const int result = launcher_.with_async(out, in, 3, [&](const Buffer<u32>& to, const Buffer<u32>& from, u32 factor) {
    launcher_.launch_async(to, from, factor);
    launcher_.launch_async(from, to, factor);
    return 7;
  });
  EXPECT_EQ(result, 7);
  EXPECT_THAT(out, ElementsAre(4, 7, 10, 13));
  EXPECT_THAT(in, ElementsAre(1, 2, 3, 4));

  launcher_.with_async(std::span(out).first(2), a_, 0, [&](auto... arguments) { launcher_.launch(arguments...); });
  EXPECT_THAT(out, ElementsAre(1, 1, 10, 13));
}

TEST_F(Typed, WithAsyncCopiesBackWhenItsBodyThrows) {
  std::vector<u32> out(4);
  const auto body = [&](auto... arguments) {
    launcher_.launch_async(arguments...);
    throw std::range_error("halfway");
  };
  EXPECT_THROW(launcher_.with_async(out, std::vector<u32>{1, 2, 3, 4}, 2, body), std::range_error);
  EXPECT_THAT(out, ElementsAre(3, 5, 7, 9));
}

TEST_F(Typed, ThreadsMayEachHaveAStreamOrShareOne) {
  std::vector<std::vector<u32>> results(4, std::vector<u32>(4));
  std::vector<std::jthread> threads;
  for (u32 index = 0; index < results.size(); ++index) {
    threads.emplace_back([&, index] {
      const Launcher launcher{index < 2 ? stream_ : Stream(client_), step_, {{1}, kBlock}};
      for (u32 round = 0; round < 10; ++round) {
        launcher.with_async(results[index], std::as_const(results[index]), 1,
                            [&](auto... arguments) { launcher.launch_async(arguments...); });
      }
    });
  }
  threads.clear();
  EXPECT_THAT(results, Each(Each(10)));
}

}  // namespace
}  // namespace kiln
