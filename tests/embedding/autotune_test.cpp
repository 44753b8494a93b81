#include <limits>

#include "runtime/cache/disk_cache.hpp"
#include "tests/embedding/support.hpp"

namespace kiln {
namespace {

class Tuning : public WithDiskCache {
 protected:
  // In place, so that a run on the user's own buffer would show.
  static std::vector<TuneCandidate> ways_to_step(const Buffer<u32>& data) {
    return {{"too large", [=](const Client& on) { kStep.launch(on, {1}, {4096}, data, data, 3); }},
            {"direct", [=](const Client& on) { kStep.launch(on, {1}, {4}, data, data, 3); }},
            {"by a copy",
             [=](const Client& on) {
               const Buffer<u32> before = on.empty<u32>(4);
               on.copy(data, before);
               kStep.launch(on, {1}, {4}, data, before, 3);
             }},
            {"wrong", [=](const Client& on) { kStep.launch(on, {1}, {4}, data.slice(0, 3), data.slice(0, 3), 3); }},
            {"asserts", [=](const Client& on) {
               kExpectBelow.launch(on, {1}, {4}, data, 1);
               kStep.launch(on, {1}, {4}, data, data, 3);
             }}};
  }
};

TEST_F(Tuning, DropsTheWrongRunsTheFastestOnceAndRemembersIt) {
  const Client client = Client::open();
  const Buffer<u32> data = client.upload<u32>({0, 1, 2, 3});
  const TuneResult first = autotune(client, "step/4", ways_to_step(data));
  EXPECT_THAT(client.download(data), ElementsAre(1, 4, 7, 10));
  ASSERT_EQ(first.trials.size(), 5);
  EXPECT_THAT(first.trials[0].why_dropped, HasSubstr("exceeds the limit"));
  EXPECT_EQ(first.trials[3].why_dropped, "it disagrees with \"direct\": element 3 of a buffer of 4 u32 is 3, not 10");
  EXPECT_THAT(first.trials[4].why_dropped, HasSubstr("assertion failed"));
  EXPECT_EQ(first.winner, first.trials[1].time.value() <= first.trials[2].time.value() ? "direct" : "by a copy");

  const Client later = Client::open();
  const Buffer<u32> again = later.zeros<u32>(4);
  const TuneResult remembered = autotune(Stream(later), "step/4", ways_to_step(again));
  EXPECT_EQ(remembered.winner, first.winner);
  EXPECT_TRUE(remembered.trials.empty());
  EXPECT_THAT(later.download(again), Each(1));
  EXPECT_EQ(autotune(later, "step/5", ways_to_step(again)).trials.size(), 5);
}

TEST_F(Tuning, AllowsFloatsSomeErrorButNotIdleness) {
  const Client client = Client::open();
  const Kernel shift{"shift",
                     [](Array<f32> to, Array<const f32> from, Val<f32> by) { to[unit_pos()] = from[unit_pos()] + by; }};
  const std::vector<f32> numbers{0, 1, -2, std::numeric_limits<f32>::quiet_NaN()};
  const Buffer<f32> from = client.upload(numbers);
  const Buffer<f32> to = client.upload(numbers);
  const auto by = [&](f32 amount) {
    return [&, amount](const Client& on) { shift.launch(on, {1}, {4}, to, from, amount); };
  };
  const auto survivors = [&](std::string_view key, const TuneOptions& options) {
    const TuneResult result =
        autotune(client, key,
                 {{"exact", by(0)}, {"near", by(1e-5F)}, {"far", by(0.01F)}, {"idle", [](const Client&) {}}}, options);
    std::vector<std::string> names;
    for (const TuneResult::Trial& trial : result.trials) {
      if (trial.time) names.push_back(trial.name);
    }
    return names;
  };
  EXPECT_THAT(survivors("usual", {}), ElementsAre("exact", "near"));
  EXPECT_THAT(survivors("strict", {.tolerance = 0}), ElementsAre("exact"));
  EXPECT_THAT(survivors("loose", {.tolerance = 0.1}), ElementsAre("exact", "near", "far"));
}

TEST_F(Tuning, JudgesNothingInARecordingWhoseInputsAreNotThereYet) {
  const Client client = Client::open();
  const Buffer<u32> data = client.zeros<u32>(4);
  LaunchGraph(client, [&](const Client& on) {
    kStep.launch(on, {1}, {4}, data, data, 1);
    EXPECT_EQ(autotune(on, "step/4", ways_to_step(data)).winner, "direct");
  }).launch(client);
  EXPECT_THAT(client.download(data), Each(4));
  EXPECT_EQ(autotune(client, "step/4", ways_to_step(data)).trials.size(), 5);
}

TEST_F(Tuning, KeepsOffTheDiskWhatALackOfMemoryDecided) {
  const Client client = Client::open();
  const TuneCandidate greedy{"greedy", [](const Client& on) { (void)on.empty<u8>(UINT64_MAX); }};
  EXPECT_EQ(autotune(client, "job", {greedy, ways_to_step(client.zeros<u32>(4))[1]}).winner, "direct");
  EXPECT_EQ(runtime::DiskCache().contents().tunings, 0);
}

TEST_F(Tuning, SaysWhyNothingWorks) {
  const Client client = Client::open();
  const Buffer<u32> data = client.zeros<u32>(4);
  const TuneCandidate bad = ways_to_step(data)[0];
  EXPECT_THAT(error_of([&] { autotune(client, "job", {bad}); }),
              AllOf(HasSubstr("\"job\": every candidate failed"), HasSubstr("\"too large\": ")));
  EXPECT_THAT(error_of([&] { autotune(client, "job", {}); }), HasSubstr("no candidates"));
  EXPECT_THAT(error_of([&] { autotune(client, "job", {bad, bad}); }), HasSubstr("two candidates are named"));
  EXPECT_EQ(runtime::DiskCache().contents().tunings, 0);
}

// The fixture's winner could not win a trial, so it must have been read.
TEST_F(Tuning, ReadsResultsOfVersion1) {
  std::filesystem::create_directories(folder_);
  for (const auto& entry : std::filesystem::directory_iterator(KILN_FIXTURES "/tuning_version1")) {
    std::filesystem::copy(entry, folder_);
    std::filesystem::permissions(folder_ / entry.path().filename(), std::filesystem::perms::owner_read);
  }
  const Client client = Client::open("interp", {.plane_dim = 8});
  const Buffer<u32> data = client.zeros<u32>(1);
  const auto adding = [&](u32 amount) {
    return [&, amount](const Client& on) { kAddConstant.launch(on, {1}, {1}, data, amount); };
  };
  EXPECT_EQ(autotune(client, "größe/1", {{"one", adding(1)}, {"two", adding(2)}}).winner, "two");
  EXPECT_THAT(client.download(data), ElementsAre(2));
}

}  // namespace
}  // namespace kiln
