#include <fmt/format.h>

#include <sstream>

#include "tests/measure/support.hpp"

namespace kiln {
namespace {

using ::testing::ContainsRegex;
using ::testing::EndsWith;
using ::testing::IsEmpty;
using Lines = std::vector<std::string>;

template <class Action>
Lines log_of(const Action& action) {
  ::testing::internal::CaptureStderr();
  action();
  std::istringstream text(::testing::internal::GetCapturedStderr());
  Lines lines;
  for (std::string line; std::getline(text, line);) lines.push_back(line);
  return lines;
}

// The log remembers kernels by name for the whole process, so each test has names of its own.
class Log : public ::testing::Test {
 protected:
  template <class K, class... Arguments>
  std::string line_for(const K& kernel, const Arguments&... arguments) {
    const Lines lines = log_of([&] { kernel.launch(client_, {1}, arguments...); });
    EXPECT_EQ(lines.size(), 1);
    return lines.empty() ? "" : lines[0];
  }

  Setting log_{"KILN_LOG", "1"};
  Client client_ = Client::open("interp");
  Buffer<u32> a_ = client_.zeros<u32>(64);
  Buffer<u32> b_ = client_.zeros<u32>(64);
  const CubeDim cube_{4};
};

TEST_F(Log, IsSilentUnlessAsked) {
  const Setting off("KILN_LOG", "0");
  const Client client = Client::open("interp");
  EXPECT_THAT(log_of([&] { kAddConstant.launch(client, {1}, {4}, client.zeros<u32>(4), 1); }), IsEmpty());
}

TEST_F(Log, HasALineForACompileAndForEachPowerOfTenOfHits) {
  const Kernel kernel{"often\n", add_constant};
  const Lines lines = log_of([&] {
    for (int round = 0; round < 500; ++round) kernel.launch(client_, {1}, {4}, a_, 1);
  });
  const std::string start = fmt::format("log_test.cpp:{}: kernel \"often\\n\" on interp: ", __LINE__ - 2);
  EXPECT_THAT(lines,
              ElementsAre(AllOf(HasSubstr(start + "compiled in "), EndsWith("s to trace)")),
                          EndsWith(start + "found in memory (hit 1)"), EndsWith("(hit 10)"), EndsWith("(hit 100)")));
}

TEST_F(Log, NamesWhatDiffersFromTheNearestKernel) {
  const Kernel kernel{"nearest", add_constant};
  line_for(kernel, cube_, a_, 4);
  EXPECT_THAT(line_for(kernel, CubeDim{8}, a_, 5),
              ContainsRegex("compiled again in .*; since .*log_test.cpp:[0-9]+: argument 2: comptime value 4 -> 5; "
                            "cube dim \\(4, 1, 1\\) -> \\(8, 1, 1\\)$"));
  EXPECT_THAT(line_for(kernel, cube_, a_, 6), EndsWith(": argument 2: comptime value 4 -> 6"));
  EXPECT_THAT(line_for(Kernel{"nearest", add_constant, {.math = Math::fast}}, cube_, a_, 4),
              EndsWith(": math standard -> fast"));
}

TEST_F(Log, NamesOverlapLineSizeAndAlignment) {
  const Kernel kernel{"buffers", [](Array<Line<u32>> to, Array<const u32> from) { to[0] += from[0]; }};
  line_for(kernel, cube_, lines(a_, 4), b_);
  EXPECT_THAT(line_for(kernel, cube_, lines(a_, 2), b_), EndsWith(": argument 1: line size 4 -> 2"));
  EXPECT_THAT(line_for(kernel, cube_, lines(a_.slice(1, 9), 4), b_),
              EndsWith(": argument 1: aligned to its line yes -> no"));
  EXPECT_THAT(
      line_for(kernel, cube_, lines(a_, 4), a_),
      EndsWith(": argument 1: overlaps another buffer no -> yes; argument 2: overlaps another buffer no -> yes"));
}

TEST_F(Log, ShowsComptimeValuesInTheirTypes) {
  using Taps = std::vector<int>;
  const Kernel kernel{"types", [](Comptime<f32>, Comptime<i8>, Comptime<std::string>, Comptime<Taps>) {}};
  const std::string one = "one";
  line_for(kernel, cube_, 0.1F, -1, one, Taps{1});
  EXPECT_THAT(line_for(kernel, cube_, 2.5F, -2, std::string("a longer text"), Taps{1}),
              EndsWith(": argument 1: comptime value 0.1 -> 2.5; argument 2: comptime value -1 -> -2; "
                       "argument 3: comptime value \"one\" -> \"a longer text\""));
  EXPECT_THAT(line_for(kernel, cube_, 0.1F, -1, one, Taps{2}), EndsWith(": argument 4: comptime value differs"));
}

TEST_F(Log, NamesThePartsOfOptionalsAndVectors) {
  const Kernel kernel{"composites", [](std::optional<Array<u32>>, std::vector<Val<u32>>) {}};
  const std::vector<u32> two{1, 2};
  line_for(kernel, cube_, std::nullopt, two);
  EXPECT_THAT(line_for(kernel, cube_, a_, two), ContainsRegex("[0-9]: argument 1: has a value no -> yes$"));
  EXPECT_THAT(line_for(kernel, cube_, a_, std::vector<u32>{1, 2, 3}),
              ContainsRegex("[0-9]: argument 2: length 2 -> 3$"));
}

TEST_F(Log, NamesThePartsOfLayouts) {
  const auto change = [&](const char* name, const auto& from, const auto& to) {
    const Kernel kernel{name, [](AnyLayout) {}};
    line_for(kernel, cube_, from);
    const std::string line = line_for(kernel, cube_, to);
    return line.substr(line.find("argument"));
  };
  const StridedLayoutLaunch rows{{4, 4}};
  EXPECT_EQ(change("kind", rows, SimpleLayoutLaunch{16, 1}), "argument 1: kind of layout differs");
  EXPECT_EQ(change("dense", rows, StridedLayoutLaunch{{4, 4}, {1, 4}}), "argument 1: dense dimension 1 -> 0");
  EXPECT_EQ(change("tile", TiledLayoutLaunch{{4, 4}, {2, 2}}, TiledLayoutLaunch{{4, 4}, {2, 4}}),
            "argument 1: tile 2, 2 -> 2, 4");
  EXPECT_EQ(change("axes", PermutedLayoutLaunch{rows, {0, 1}}, PermutedLayoutLaunch{rows, {1, 0}}),
            "argument 1: axes 0, 1 -> 1, 0");
}

TEST_F(Log, NamesAnotherFunctionAnotherClientAndAFullCache) {
  const Kernel kernel{"causes", add_constant};
  line_for(kernel, cube_, a_, 1);
  EXPECT_THAT(line_for(Kernel{"causes", [](Array<u32>, Comptime<u32>) {}}, cube_, a_, 1),
              EndsWith(": its C++ function or its .kir differs"));
  client_ = Client::open("interp", {.max_kernels = 1});
  a_ = client_.zeros<u32>(4);
  EXPECT_THAT(line_for(kernel, cube_, a_, 1), ContainsRegex(": client [0-9]+ -> [0-9]+$"));
  line_for(kernel, cube_, a_, 2);
  EXPECT_THAT(line_for(kernel, cube_, a_, 1), HasSubstr("dropped from memory"));
}

#ifdef KILN_HAS_CPU
using LogWithDisk = WithDiskCache;

TEST_F(LogWithDisk, TellsALoadFromACompile) {
  const Setting log("KILN_LOG", "1");
  const auto launch = [] {
    const Client client = Client::open("cpu");
    Kernel{"stored", add_constant}.launch(client, {1}, {4}, client.zeros<u32>(4), 1);
  };
  EXPECT_THAT(log_of(launch), ElementsAre(HasSubstr("on cpu: compiled in")));
  EXPECT_THAT(log_of(launch), ElementsAre(HasSubstr("on cpu: loaded from the disk cache in")));
}
#endif

}  // namespace
}  // namespace kiln
