#include <kiln/runtime/google_benchmark.hpp>

#include "tests/measure/support.hpp"

namespace kiln {
namespace {

class Measure : public ::testing::Test {
 protected:
  void launch() {
    kAddConstant.launch(client_, {1}, {4}, data_, 1);
    ++calls_;
  }

  Client client_ = Client::open();
  Buffer<u32> data_ = client_.zeros<u32>(4);
  u32 calls_ = 0;
  MeasureOptions options_{.warm_up = {}, .duration = {}, .least_samples = 3};
};

TEST(Statistics, AreTheMedianAndHalfTheDistanceBetweenTheQuartiles) {
  const MeasureResult odd = runtime::summarise({Seconds(900), Seconds(2), Seconds(1), Seconds(8), Seconds(3)});
  EXPECT_EQ(odd.median, Seconds(3));
  EXPECT_EQ(odd.spread, Seconds(3));
  EXPECT_EQ(odd.least, Seconds(1));
  EXPECT_EQ(odd.samples[0], Seconds(900));
  EXPECT_EQ(runtime::summarise({Seconds(1), Seconds(2)}).median, Seconds(1.5));
  EXPECT_EQ(runtime::summarise({Seconds(7)}).spread, Seconds(0));
}

TEST_F(Measure, RunsEachCallAndKeepsCompilingApart) {
  std::vector<double> shares;
  options_.progress = [&](double share) { shares.push_back(share); };
  const MeasureResult first = measure(client_, [this] { launch(); }, options_);
  EXPECT_EQ(first.samples.size(), 3);
  EXPECT_GT(calls_, 3 * first.batch);
  EXPECT_THAT(client_.download(data_), Each(calls_));
  EXPECT_THAT(shares, ElementsAre(1.0 / 3, 2.0 / 3, 1));
  EXPECT_NE(first.compile, Seconds(0));
  EXPECT_EQ(measure(client_, [this] { launch(); }, options_).compile, Seconds(0));
}

TEST_F(Measure, PreparesEachCall) {
  options_.prepare = [&] { client_.copy(client_.zeros<u32>(4), data_); };
  EXPECT_EQ(measure(client_, [this] { launch(); }, options_).batch, 1);
  EXPECT_THAT(client_.download(data_), Each(1));
}

TEST_F(Measure, DropsASampleThatCompiled) {
  options_.prepare = [] {};
  const auto launches = [&] { kAddConstant.launch(client_, {1}, {4}, data_, ++calls_ == 3 ? 2 : 1); };
  EXPECT_EQ(measure(client_, launches, options_).samples.size(), 3);
  EXPECT_EQ(calls_, 1 + 1 + 3);
}

TEST_F(Measure, TakesAStream) {
  client_ = Stream(client_);
  measure(client_, [this] { launch(); }, options_);
  EXPECT_THAT(client_.download(data_), Each(calls_));
}

TEST_F(Measure, SweepsMemoryForColdCaches) {
  if (is_gpu_driver() || device_name() == "interp") return;  // Millions of units take them seconds.
  options_.cold_caches = true;
  options_.least_samples = 1;
  EXPECT_EQ(measure(client_, [this] { launch(); }, options_).batch, 1);
  EXPECT_GE(client_.statistics().peak_bytes, 64 << 20);
  EXPECT_EQ(client_.statistics().compiles, 1);
  EXPECT_THAT(client_.download(data_), Each(calls_));
}

TEST(MeasureErrors, NameTheCause) {
  const Client client = Client::open("interp");
  const Buffer<u32> data = client.zeros<u32>(4);
  u32 calls = 0;
  const auto always_new = [&] { kAddConstant.launch(client, {1}, {4}, data, ++calls); };
  EXPECT_THAT(error_of([&] { measure(client, always_new, {.warm_up = {}, .prepare = [] {}}); }),
              HasSubstr("compiled anew"));
  EXPECT_THAT(error_of([&] { measure(client, {}); }), HasSubstr("no function"));
  EXPECT_THAT(error_of([&] { measure(client, [] {}, {.duration = Seconds(-1)}); }), HasSubstr("0 or more"));
  EXPECT_THAT(error_of([&] { client.precompile([](const Client& on) { measure(on, [] {}); }); }),
              HasSubstr("only recorded"));
}

struct KeptRuns final : benchmark::BenchmarkReporter {
  bool ReportContext(const Context& /*context*/) override { return true; }
  void ReportRuns(const std::vector<Run>& reported) override { runs = reported; }

  std::vector<Run> runs;
};

TEST(GoogleBenchmark, GetsATimeAndCountsEachCall) {
  const Client client = Client::open("interp");
  const Buffer<u32> data = client.zeros<u32>(4);
  const auto launches = [&] { kAddConstant.launch(client, {1}, {4}, data, 1); };
  const auto body = [&](benchmark::State& state) {
    measure(state, client, launches, {.warm_up = {}, .prepare = [] {}});
  };
  benchmark::RegisterBenchmark("add", body)->UseManualTime()->Iterations(7);
  KeptRuns reporter;
  benchmark::RunSpecifiedBenchmarks(&reporter);
  ASSERT_EQ(reporter.runs.size(), 1);
  EXPECT_EQ(reporter.runs[0].iterations, 7);
  EXPECT_NE(reporter.runs[0].real_accumulated_time, 0);
  EXPECT_THAT(client.download(data), Each(1 + 7));
}

}  // namespace
}  // namespace kiln
