// `print` and `assert_`.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>

#include "tests/conformance/support/device.hpp"

namespace kiln::conformance {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;

std::string output_of(const std::function<void()>& action) {
  testing::internal::CaptureStdout();
  action();
  return testing::internal::GetCapturedStdout();
}

TEST(Print, GivesTheLineThePositionAndTheValuesInOrder) {
  constexpr int kLine = __LINE__;
  const auto kernel = test_kernel([](Val<f32> x) {
    return_if(unit_pos() % 33 != 1 || cube_pos_x() == 0);
    print("{{\"%s\"}} {} {:#x} {:.2f}", -cast<i64>(absolute_pos()) << 32, cast<u8>(unit_pos()), x / 3);
    if_(unit_pos() == 34, [&] { print("größe {} {}", cast<f16>(line_of(x, 0.5F)), x > 1); });
  });
  std::string expected;
  for (const int y : {0, 1}) {
    for (const int unit : {1, 34}) {
      const auto start = [&](int line) {
        return fmt::format("{}:{}: unit {} of cube (1, {}, 0): ", __FILE__, kLine + line, unit, y);
      };
      expected += fmt::format("{}{{\"%s\"}} {} {:#x} 0.67\n", start(3), -(i64{(80 * y) + 40 + unit} << 32), unit);
      if (unit == 34) expected += start(4) + "größe [2, 0.5] true\n";
    }
  }
  for (int round = 0; round < 2; ++round)
    EXPECT_EQ(output_of([&] { kernel.launch({CubeCount{2, 2}, CubeDim{40}}, 2); }), expected);
}

TEST(Print, SaysHowManyLinesDidNotFit) {
  const auto kernel = test_kernel([] { print("{}", line_filled_with(absolute_pos(), 27)); });
  const std::string text = output_of([&] { kernel.launch({CubeCount{130}, CubeDim{256}}); });
  EXPECT_EQ(std::ranges::count(text, '\n'), 32'769);
  EXPECT_THAT(text, EndsWith("printed 512 more lines than the 32768 that a launch can hold\n"));
}

TEST(Assert, NamesTheFirstUnitThatFailedAndLetsTheKernelEnd) {
  constexpr int kLine = __LINE__;
  const auto body = [](Array<u32> out, Val<u32> limit) {
    assert_(absolute_pos() < limit, "{} is past {}", absolute_pos(), limit);
    sync_cube();
    atomic_add(out, 0, 1);
  };
  const auto kernel = test_kernel(body);
  const Grid grid{CubeCount{3}, CubeDim{37}};
  const Buffer<u32> out = client().zeros<u32>(1);
  EXPECT_THAT(refusal_of([&] { kernel.launch(grid, out, 70); }),
              AllOf(HasSubstr(fmt::format("report_test.cpp:{}: kernel ", kLine + 2)),
                    EndsWith("an assertion failed in unit 33 of cube (1, 0, 0): 70 is past 70 (41 failures in all)")));
  kernel.launch(grid, out, 111);
  test_kernel(body, {.assertions = false}).launch(grid, out, 0);
  EXPECT_THAT(client().download(out), ElementsAre(333));
}

TEST(Assert, KnowsItsCubeInAGridThatIsSplit) {
  const auto kernel = test_kernel([] { assert_(cube_pos_y() != 66'000); });
  EXPECT_THAT(refusal_of([&] { kernel.launch({CubeCount{1, 66'001}, CubeDim{1}}); }),
              EndsWith("unit 0 of cube (0, 66000, 0)"));
}

}  // namespace
}  // namespace kiln::conformance
