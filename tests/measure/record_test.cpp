#include <cstring>

#include "runtime/observe/saved_launch.hpp"
#include "support/files.hpp"
#include "tests/measure/support.hpp"

namespace kiln {
namespace {

using runtime::Replay;
using runtime::SavedLaunch;
using ::testing::StartsWith;

template <class T = u32>
std::vector<T> contents(const SavedLaunch& saved, std::size_t index) {
  const SavedLaunch::Argument& argument = saved.arguments.at(index);
  std::vector<T> elements(argument.value);
  std::memcpy(elements.data(), &saved.blocks.at(argument.block)[argument.offset], elements.size() * sizeof(T));
  return elements;
}

SavedLaunch replayed(const SavedLaunch& saved, const std::string& device = "interp") {
  const Replay replay(Client::open(device), saved);
  replay.launch();
  return replay.download();
}

class Record : public ::testing::Test {
 protected:
  [[nodiscard]] std::vector<std::filesystem::path> files() const {
    return {std::filesystem::directory_iterator(folder_), {}};
  }

  // It also ends the recording.
  [[nodiscard]] SavedLaunch saved(std::string_view name) const {
    client_.sync();
    unsetenv("KILN_RECORD");
    for (const std::filesystem::path& file : files()) {
      if (file.filename().string().starts_with(name)) return SavedLaunch::load(file);
    }
    throw Error("there is no such recording");
  }

  TemporaryFolder root_;
  std::filesystem::path folder_ = root_.path() / "new/launches";
  Setting record_{"KILN_RECORD", folder_};
  Client client_ = Client::open();
  Buffer<u32> from_ = client_.upload<u32>({1, 2, 3, 4});
  Buffer<u32> to_ = client_.upload<u32>({9, 9, 9, 9});
};

TEST_F(Record, KeepsTheFirstLaunchAsItBegan) {
  const Kernel kernel{"step", step, {.math = Math::strict, .bounds = Bounds::unchecked}};
  kernel.launch(client_, {2}, {2}, to_, from_, 10);
  kernel.launch(client_, {1}, {2}, to_, from_, 20);
  const Client other = Client::open();
  kernel.launch(other, {1}, {2}, other.zeros<u32>(2), other.zeros<u32>(2), 30);
  const SavedLaunch launch = saved("step-");
  EXPECT_EQ(files().size(), 1);
  EXPECT_EQ(launch.device, client_.properties().name);
  EXPECT_EQ(launch.cube_count, CubeCount(2));
  EXPECT_EQ(launch.options().math, Math::strict);
  EXPECT_EQ(launch.options().bounds, Bounds::unchecked);
  EXPECT_THAT(contents(launch, 0), Each(9));
  EXPECT_THAT(contents(replayed(launch), 0), ElementsAre(11, 21, 31, 41));
  EXPECT_THAT(contents(replayed(launch, device_name()), 0), ElementsAre(11, 21, 31, 41));
}

TEST_F(Record, KeepsOverlapAndAlignment) {
  const Kernel kernel{"lying",
                      [](Array<u32> a, Array<const u32> b, Array<const Line<u32>>, Array<const Line<u32>>, Array<u32>) {
                        a[2] = 70;
                        a[0] = b[0];
                      }};
  const Buffer<u32> large = client_.zeros<u32>(1 << 16);
  kernel.launch(client_, {1}, {1}, from_.slice(1, 4), from_.slice(3, 4), lines(large.slice(1001, 1005), 4),
                lines(large.slice(1008, 1012), 4), client_.zeros<u32>(0));
  const SavedLaunch launch = saved("lying-");
  EXPECT_EQ(codegen::to_string(launch.specialisation()), "lxAxAXaXAXA");
  EXPECT_LT(file_size(files()[0]), 2000);
  EXPECT_THAT(contents(replayed(launch), 0), ElementsAre(70, 3, 70));
}

TEST_F(Record, SeesWhatEarlierWorkOnAStreamWrote) {
  const Stream stream(client_);
  for (int round = 0; round < 50; ++round) kAddConstant.launch(stream, {1}, {4}, from_, 2);
  kStep.launch(stream, {1}, {4}, to_, from_, 1);
  EXPECT_THAT(contents(saved("step-"), 1), ElementsAre(101, 102, 103, 104));
}

TEST_F(Record, WaitsForAGraphToRun) {
  const LaunchGraph graph(client_, [&](const Client& on) {
    kAddConstant.launch(on, {1}, {4}, from_, 2);
    kStep.launch(on, {1}, {4}, to_, from_, 1);
  });
  EXPECT_EQ(files().size(), 0);
  graph.launch(client_);
  graph.launch(client_);
  EXPECT_THAT(contents(saved("step-"), 1), ElementsAre(3, 4, 5, 6));
  EXPECT_THAT(client_.download(to_), ElementsAre(6, 7, 8, 9));
}

TEST_F(Record, KeepsAWholeGridThatRanInPieces) {
  const Kernel kernel{"tall", [](Array<u32> to) { if_(cube_pos_y() == 69'999, [&] { to[0] = cube_count_y(); }); }};
  kernel.launch(client_, {1, 70'000}, {1}, to_);
  EXPECT_THAT(contents(replayed(saved("tall-")), 0), ElementsAre(70'000, 9, 9, 9));
}

TEST_F(Record, KeepsALaunchWhoseAssertionFails) {
  EXPECT_THAT(error_of([&] { kExpectBelow.launch(client_, {1}, {4}, from_, 4); }), HasSubstr("assertion"));
  EXPECT_THAT(error_of([&] { replayed(saved("expect_below-")); }), HasSubstr("assertion"));
}

TEST_F(Record, KeepsADynamicKernelUnderASafeName) {
  const std::string name = "../\xff<b>\"";
  DynamicKernel::parse(Kernel{name, step}.kir({4}, to_, from_, 0)).launch(client_, {1}, {to_, from_, 2});
  const SavedLaunch launch = saved("_b_-");
  EXPECT_EQ(launch.function->name, name);
  EXPECT_THAT(contents(replayed(launch), 0), ElementsAre(3, 5, 7, 9));
}

#ifdef KILN_HAS_CPU
TEST(RecordOfAModule, KeepsKilnsOwnKernel) {
  const TemporaryFolder folder;
  const Setting record("KILN_RECORD", folder.path());
  const Client client = Client::open("cpu");
  const std::array all{client.zeros<u32>(2), client.upload<u32>({1, 2})};
  const Module module(client, kStep.compile(CpuCompiler{}, {2}, all[0], all[1], 0));
  TypedKernel<Buffer<u32>, Buffer<u32>, u32>(module, "step").launch({{1}, {2}}, all[0], all[1], 5);
  const SavedLaunch launch = SavedLaunch::load(*std::filesystem::directory_iterator(folder.path()));
  EXPECT_THAT(contents(replayed(launch), 0), ElementsAre(6, 11));
}
#endif

TEST_F(Record, NamesAFolderThatCannotBeMade) {
  const Setting record("KILN_RECORD", "/dev/null/launches");
  EXPECT_EQ(error_of([] { Client::open("interp"); }), "KILN_RECORD: cannot create /dev/null/launches: Not a directory");
}

class Version1 : public ::testing::Test {
 protected:
  static std::string refusal_of(const std::string& bytes) {
    return error_of([&] { SavedLaunch::parse(bytes, "k.krec"); });
  }

  std::string bytes_ = support::read_file(KILN_FIXTURES "/version1.krec", 1 << 20);
  SavedLaunch saved_ = SavedLaunch::parse(bytes_, "k.krec");
};

// It is `blend` of program.cpp.
TEST_F(Version1, OpensAndReplays) {
  EXPECT_EQ(saved_.function->name, "blend");
  EXPECT_EQ(saved_.cube_count, CubeCount(2));
  const Replay replay(Client::open("interp"), saved_);
  EXPECT_THAT(replay.outputs(), ElementsAre(0));
  EXPECT_TRUE(replay.works_in_place());
  replay.launch();
  replay.reset();
  replay.launch();
  EXPECT_THAT(contents<f32>(replay.download(), 0), ElementsAre(3, 5.5, 8, 10.5, 13, 15.5));
}

TEST_F(Version1, IsRefusedWhereverItIsCutOffOrChanged) {
  for (std::size_t size = 0; size < bytes_.size(); ++size) {
    ASSERT_THAT(refusal_of(bytes_.substr(0, size)), StartsWith("k.krec: the recording is cut off after "));
    std::string changed = bytes_;
    changed[size] ^= 4;
    ASSERT_THAT(refusal_of(changed), HasSubstr(size < 8    ? "not a recording"
                                               : size < 16 ? "version"
                                               : size < 24 ? "the recording"
                                                           : "checksum"));
  }
  EXPECT_EQ(refusal_of(bytes_ + "\r\n"), "k.krec: 2 bytes follow the recording");
}

TEST_F(Version1, IsRefusedIfItsArgumentsDoNotMatch) {
  const auto refusal_after = [&](const auto& change) {
    SavedLaunch changed = saved_;
    change(changed.arguments);
    return refusal_of(changed.serialise());
  };
  EXPECT_THAT(refusal_after([](auto& all) { all.pop_back(); }),
              StartsWith("k.krec: the arguments do not match kernel \"blend\": it has"));
  EXPECT_THAT(refusal_after([](auto& all) { all[0].block = 7; }), HasSubstr("parameter 1, of f32, lies in no block"));
  EXPECT_THAT(refusal_after([](auto& all) { all[0].value = u64{1} << 62; }), HasSubstr("reaches past its block"));
  EXPECT_THAT(refusal_after([](auto& all) { all[0].offset = UINT64_MAX; }), HasSubstr("reaches past its block"));
  EXPECT_THAT(refusal_after([](auto& all) { all[0].offset = 1; }), HasSubstr("not aligned"));
  EXPECT_THAT(refusal_after([](auto& all) { all.back().value = UINT64_MAX; }), HasSubstr("a value of another type"));
}

}  // namespace
}  // namespace kiln
