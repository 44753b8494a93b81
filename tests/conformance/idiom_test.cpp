// The idioms of GPU code that the CPU compiler rearranges, at the edges where that could change a result.
#include <gtest/gtest.h>

#include <numeric>

#include "tests/conformance/support/device.hpp"

namespace kiln::conformance {
namespace {

std::vector<u32> numbers_from_one(u32 count) {
  std::vector<u32> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 1U);
  return numbers;
}

TEST(Idioms, AGridStrideLoopSeesItsOwnEarlierIterations) {
  const auto kernel = test_kernel([](Array<u32> data, Comptime<bool> looks_back) {
    const Val<u32> step = cube_count() * cube_dim();
    for (const Val<u32> i : range(absolute_pos(), data.len(), step)) data[i] += *looks_back ? data[i - step] : data[i];
  });
  for (const bool looks_back : {false, true}) {
    for (const u32 length : {1U, 191U, 192U, 1000U}) {
      std::vector<u32> expected = numbers_from_one(length);
      const Buffer<u32> data = client().upload(expected);
      kernel.launch({CubeCount{3}, CubeDim{64}}, data, looks_back);
      for (u32 i = looks_back ? 192 : 0; i < length; ++i) expected[i] += expected[looks_back ? i - 192 : i];
      EXPECT_EQ(client().download(data), expected) << length;
    }
  }
}

TEST(Idioms, AMemberIsReadAgainAfterItsStructIsWritten) {
  const auto kernel = test_kernel([](Array<u32> data) {
    for (const u32 member : {2, 0, 1, 2, 3, 0, 1}) data[4 * absolute_pos() + member] *= 3;
  });
  std::vector<u32> expected = numbers_from_one(254);
  const Buffer<u32> data = client().upload(expected);
  kernel.launch({CubeCount{2}, CubeDim{32}}, data);
  for (u32 i = 0; i < expected.size(); ++i) expected[i] *= i % 4 == 3 ? 3 : 9;
  EXPECT_EQ(client().download(data), expected);
}

TEST(Idioms, AUnitWalksItsRowToTheEndOfTheBuffer) {
  const auto kernel = test_kernel([](Array<u32> rows, Val<u32> width) {
    Var<u32> sum = 0;
    for (const Val<u32> k : range(width)) rows[absolute_pos() * width + k] = sum += rows[absolute_pos() * width + k];
  });
  for (const u32 width : {1U, 7U, 8U, 35U}) {
    std::vector<u32> expected = numbers_from_one((50 * width) + (width / 2));
    const Buffer<u32> rows = client().upload(expected);
    kernel.launch({CubeCount{2}, CubeDim{32}}, rows, width);
    for (u32 i = 0; i < expected.size(); ++i) expected[i] += i % width == 0 ? 0 : expected[i - 1];
    EXPECT_EQ(client().download(rows), expected) << width;
  }
}

TEST(Idioms, ALaneOfALineIsUpdatedInALoop) {
  const auto kernel = test_kernel([](Array<Line<u32>> data, Val<u32> trips) {
    for (const Val<u32> k : range(trips)) data[absolute_pos()][2] += k;
  });
  std::vector<u32> expected = numbers_from_one(4 * 30);
  const Buffer<u32> data = client().upload(expected);
  kernel.launch({CubeCount{1}, CubeDim{32}}, lines(data, 4), 5U);
  for (u32 i = 2; i < expected.size(); i += 4) expected[i] += 10;
  EXPECT_EQ(client().download(data), expected);
}

TEST(Idioms, AnIndexIsTakenApartByAnyDivisor) {
  const auto kernel = test_kernel([](Array<i32> out, Array<const i32> table, Val<i32> first, Val<i32> divisor) {
    const Val<i32> i = cast<i32>(absolute_pos()) + first;
    out[2 * absolute_pos()] = i / divisor;
    out[2 * absolute_pos() + 1] = i % divisor + table[i % divisor];
  });
  const Buffer<i32> table = client().upload(std::vector<i32>(50, 1000));
  for (const i32 first : {0, -100, INT32_MAX - 100}) {
    for (const i32 divisor : {0, 1, -1, 7, 100, 128, -128, INT32_MAX, INT32_MIN}) {
      const Buffer<i32> out = client().empty<i32>(512);
      kernel.launch({CubeCount{4}, CubeDim{64}}, out, table, first, divisor);
      std::vector<i32> expected;
      for (i64 unit = 0; unit < 256; ++unit) {
        const i64 i = static_cast<i32>(first + unit);
        const i64 rest = divisor == 0 ? 0 : i % divisor;
        expected.push_back(static_cast<i32>(divisor == 0 ? i : i / divisor));
        expected.push_back(static_cast<i32>(rest + (rest >= 0 && rest < 50 ? 1000 : 0)));
      }
      ASSERT_EQ(client().download(out), expected) << "from " << first << " by " << divisor;
    }
  }
}

}  // namespace
}  // namespace kiln::conformance
