#include <algorithm>

#include "tests/library/support.hpp"

namespace kiln::library::test {
namespace {

void encrypt(Array<const u32> in, Array<u32> by_words, Array<u32> by_seed) {
  const auto word = [&](u32 index) -> Val<u32> { return in[(unit_pos() * 6) + index]; };
  const auto pair = [&](u32 index) { return cast<u64>(word(index)) | (cast<u64>(word(index + 1)) << 32); };
  const Four<u32> first = philox({word(0), word(1), word(2), word(3)}, {word(4), word(5)});
  const Four<u32> second = random_bits(pair(4), pair(0), pair(2));
  for (u32 index = 0; index < 4; ++index) {
    by_words[(unit_pos() * 4) + index] = first[index];
    by_seed[(unit_pos() * 4) + index] = second[index];
  }
}

// The vectors are those of philox4x32 with 10 rounds, in Random123's kat_vectors.
TEST(Random, PhiloxGivesThePublishedAnswers) {
  const Buffer<u32> in = client().upload<u32>({0, 0, 0, 0, 0, 0, ~0U, ~0U, ~0U, ~0U, ~0U, ~0U,  //
                                               0x243F6A88, 0x85A308D3, 0x13198A2E, 0x03707344, 0xA4093822, 0x299F31D0});
  const std::vector<u32> answers{0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8, 0x408F276D, 0x41C83B0E,
                                 0xA20BC7C6, 0x6D5451FD, 0xD16CFE09, 0x94FDCCEB, 0x5001E420, 0x24126EA1};
  const std::array out{client().empty<u32>(12), client().empty<u32>(12)};
  Kernel{"encrypt", encrypt}.launch(client(), CubeCount{1}, CubeDim{3}, in, out[0], out[1]);
  EXPECT_EQ(client().download(out[0]), answers);
  EXPECT_EQ(client().download(out[1]), answers);
}

TEST(Random, NarrowIntegersCountAsTheirValuesWithout64Bits) {
  const Kernel narrow{"narrow", [](Array<u32> out, Val<i32> seed) { out[0] = random_bits(seed, unit_pos(), -3)[0]; }};
  const Kernel wide{"wide", [](Array<u32> out, Val<i64> seed) {
                      out[1] = random_bits(seed, cast<u64>(unit_pos()), Val<i64>(-3))[0];
                    }};
  const Buffer<u32> out = client().zeros<u32>(2);
  narrow.launch(client(), {1}, {1}, out, -5);
  wide.launch(client(), {1}, {1}, out, -5);
  EXPECT_EQ(client().download(out)[0], client().download(out)[1]);
  EXPECT_THAT(narrow.kir({1}, out, 0), testing::Not(testing::ContainsRegex("[iu]64")));
}

void draw(Array<f32> uniform, Array<f32> normal) {
  const Four<f32> flat = random_uniform(7, absolute_pos());
  const Four<f32> bell = random_normal(7, absolute_pos(), 1);
  for (u32 index = 0; index < 4; ++index) {
    uniform[(absolute_pos() * 4) + index] = flat[index];
    normal[(absolute_pos() * 4) + index] = bell[index];
  }
}

// Kolmogorov and Smirnov's statistic. A true sample exceeds 1.95 once in a thousand.
f64 distance_from(std::vector<f32> sample, f64 (*distribution)(f64)) {
  std::ranges::sort(sample);
  const auto size = static_cast<f64>(sample.size());
  f64 most = 0;
  for (std::size_t i = 0; i < sample.size(); ++i) {
    most = std::max(most, std::abs(distribution(sample[i]) - ((static_cast<f64>(i) + 0.5) / size)));
  }
  return most * std::sqrt(size);
}

TEST(Random, NumbersHaveTheirDistributionsAndNeighboursAreUnrelated) {
  constexpr u32 kSize = 16384;
  const std::array out{client().empty<f32>(kSize), client().empty<f32>(kSize)};
  Kernel{"draw", draw}.launch(client(), CubeCount{kSize / 256}, CubeDim{64}, out[0], out[1]);
  const std::vector<f32> uniform = client().download(out[0]);
  const std::vector<f32> normal = client().download(out[1]);
  EXPECT_THAT(uniform, testing::Each(testing::AllOf(testing::Ge(0), testing::Lt(1))));
  EXPECT_LT(distance_from(uniform, [](f64 x) { return x; }), 1.95);
  EXPECT_LT(distance_from(normal, [](f64 x) { return std::erfc(-x / std::numbers::sqrt2) / 2; }), 1.95);
  for (const u32 lag : {1, 2, 4}) {
    f64 sum = 0;
    for (u32 i = lag; i < kSize; ++i) sum += normal[i] * normal[i - lag];
    EXPECT_LT(std::abs(sum), 4 * std::sqrt(kSize)) << lag;
  }
}

}  // namespace
}  // namespace kiln::library::test
