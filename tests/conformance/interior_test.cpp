// Compilers drop the bounds checks of cubes that are away from the edges. Which cubes those are depends on the launch.
#include <gtest/gtest.h>

#include <numeric>

#include "tests/conformance/support/device.hpp"

namespace kiln::conformance {
namespace {

constexpr u32 kUntouched = 0xdead;

// The numbers from 1, as a slice of a buffer whose other elements would show in a sum.
Buffer<u32> counting(u32 length) {
  std::vector<u32> all(length + 512, 1'000'000);
  std::iota(all.begin() + 256, all.begin() + 256 + length, 1U);
  return client().upload(all).slice(256, 256 + length);
}

TEST(Interior, FollowsTheSizesOfEachLaunch) {
  const auto kernel = test_kernel([](Array<u32> out, Array<const u32> in, Val<u32> offset) {
    const Val<u32> i = absolute_pos_x();
    out[i] = in[i] + in[i + offset];
  });
  // There are more sizes than a device remembers, and the first come again.
  for (u32 turn = 0; turn < 45; ++turn) {
    const u32 size = turn % 40;
    const u32 in_length = 160 - (size % 5 * 40);
    const u32 out_length = size % 2 == 0 ? 128 : 95;
    const u32 offset = std::array{0U, 32U, 33U, ~0U}[size / 10];
    const Buffer<u32> out = client().upload(std::vector<u32>(128, kUntouched));
    kernel.launch({CubeCount{4}, CubeDim{32}}, out.slice(0, out_length), counting(in_length), offset);
    const auto in = [&](u32 index) { return index < in_length ? index + 1 : 0; };
    const std::vector<u32> results = client().download(out);
    for (u32 i = 0; i < 128; ++i)
      ASSERT_EQ(results[i], i < out_length ? in(i) + in(i + offset) : kUntouched) << "unit " << i << ", turn " << turn;
  }
}

TEST(Interior, HasAnEdgeOnEachSide) {
  const auto kernel = test_kernel([](Array<u32> out, Array<const u32> in, Val<u32> width) {
    const Val<u32> x = absolute_pos_x();
    const Val<u32> i = (absolute_pos_y() * width) + x;
    if_(x > 0 && x < width - 1, [&] { out[i] = in[i - width] + in[i - 1] + in[i + 1] + in[i + width]; });
  });
  for (const auto& [width, length] : {std::pair{40U, 800U}, {37U, 740U}, {40U, 500U}, {9U, 180U}}) {
    const Buffer<u32> out = client().upload(std::vector<u32>(20 * width, kUntouched));
    kernel.launch({CubeCount{5, 5}, CubeDim{8, 4}}, out, counting(length), width);
    const auto in = [length = length](u32 index) { return index < length ? index + 1 : 0; };
    const std::vector<u32> results = client().download(out);
    for (u32 i = 0; i < results.size(); ++i) {
      const bool is_inside = i % width > 0 && i % width < width - 1;
      ASSERT_EQ(results[i], is_inside ? in(i - width) + in(i - 1) + in(i + 1) + in(i + width) : kUntouched)
          << "element " << i << " of " << length << ", in rows of " << width;
    }
  }
}

TEST(Interior, IsFoundByEachCubeOfALongKernel) {
  const auto kernel = test_kernel([](Array<u32> out, Array<const u32> in, Val<u32> across, Val<u32> trips) {
    const Val<u32> column = cube_pos_x() - (cube_pos_x() / across * across);
    Var<u32> sum = 0;
    for (const Val<u32> k : range(trips)) {
      for (u32 i = 0; i < 4; ++i) sum += in[(k * 64) + (column * 16) + i + unit_pos()];
    }
    out[absolute_pos_x()] = sum;
  });
  const Buffer<u32> out = client().empty<u32>(8 * 16);
  kernel.launch({CubeCount{8}, CubeDim{16}}, out, counting(170), 4, 3);
  const std::vector<u32> results = client().download(out);
  for (u32 unit = 0; unit < results.size(); ++unit) {
    u32 expected = 0;
    for (u32 term = 0; term < 12; ++term) {
      const u32 index = (term / 4 * 64) + (unit % 64) + (term % 4);
      expected += index < 170 ? index + 1 : 0;
    }
    ASSERT_EQ(results[unit], expected) << unit;
  }
}

}  // namespace
}  // namespace kiln::conformance
