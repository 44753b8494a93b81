#include <algorithm>
#include <numeric>

#include "tests/library/support.hpp"

namespace kiln::library::test {
namespace {

u64 past_two_tiles() { return std::max(35'003U, (2 * detail::scan_tile(detail::DeviceModel(client())).size()) + 61); }

TEST(Scan, SumsBuffersOfAnySize) {
  const int past_a_slab = detail::DeviceModel(client()).is_cpu ? 600'011 : 40'009;
  for (const u64 size : {0, 1, 61, 16384, 16387, past_a_slab}) {
    std::vector<u32> values = random_values<u32>(size);
    const Buffer<u32> out = client().zeros<u32>(size + 1);
    inclusive_scan(client(), client().upload(values), out.slice(0, size));
    std::inclusive_scan(values.begin(), values.end(), values.begin());
    values.push_back(0);
    EXPECT_EQ(client().download(out), values) << size;
  }
}

TEST(Scan, KeepsTheOrderOfTheUsersOperatorInPlace) {
  const std::vector<u32> maps = random_maps(past_two_tiles());
  std::vector<u32> expected(maps.size());
  const Buffer<u32> buffer = client().upload(maps);
  inclusive_scan(client(), buffer, buffer, kCompose);
  std::inclusive_scan(maps.begin(), maps.end(), expected.begin(), kCompose);
  EXPECT_EQ(client().download(buffer), expected);
  client().copy(maps, buffer);
  exclusive_scan(client(), buffer, buffer, 0x30005, kCompose);
  std::exclusive_scan(maps.begin(), maps.end(), expected.begin(), 0x30005U, kCompose);
  EXPECT_EQ(client().download(buffer), expected);
}

TEST(Scan, WidensItsInput) {
  const std::vector<u8> bytes = random_values<u8>(1500);
  std::vector<u32> expected(bytes.size());
  std::exclusive_scan(bytes.begin(), bytes.end(), expected.begin(), 0U);
  const Buffer<u32> out = client().empty<u32>(bytes.size());
  exclusive_scan(client(), client().upload(bytes), out);
  EXPECT_EQ(client().download(out), expected);
}

TEST(Scan, FloatsStayAccurateAndNanGoesOnlyForward) {
  Mirrored<f32> data({20'011});
  std::ranges::fill(data.values, 0.1F);
  data.values[19'000] = kNan;
  data.upload();
  inclusive_scan(client(), data.handle.buffer, data.handle.buffer);
  expect_tensor(data, [](const Index& i) { return i[0] < 19'000 ? f64{0.1F} * f64(i[0] + 1) : kNan; }, 0, 5e-6);
}

TEST(Scan, OfFloatsNeverFallsWhereNoneIsNegative) {
  // Terms of about the size of a rounding error show any difference in grouping.
  std::vector<f32> values = random_values<f32>(50'021);
  for (f32& value : values) value = value < -0.3F ? 0 : std::pow(std::abs(value), 40.F);
  const Buffer<f32> in = client().upload(values);
  const Buffer<f32> out = client().empty<f32>(values.size());
  const f64 total = std::reduce(values.begin(), values.end(), 0.0);
  inclusive_scan(client(), in, out);
  EXPECT_TRUE(std::ranges::is_sorted(client().download(out)));
  EXPECT_NEAR(client().download(out).back(), total, total * 2e-6);
  exclusive_scan(client(), in, out, 7);
  EXPECT_TRUE(std::ranges::is_sorted(client().download(out)));
  EXPECT_NEAR(client().download(out).back(), 7 + total - values.back(), total * 2e-6);
}

TEST(Scan, OfFloatsOverflowsOnlyWhereTheTrueSumDoes) {
  // The sums swing between -3 and 3 quarters of 2^128, across every stretch and tile.
  constexpr f32 kStep = 0x1.8p127F;
  std::vector<f32> values(50'021);
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] = i % 6 == 0 || i % 6 == 5 ? -kStep : i % 3 == 1 ? 0 : kStep;
  values[50'000] = kInfinity;
  const Buffer<f32> in = client().upload(values);
  const Buffer<f32> out = client().empty<f32>(values.size());
  std::vector<f32> expected(values.size());
  inclusive_scan(client(), in, out);
  std::partial_sum(values.begin(), values.end(), expected.begin());
  EXPECT_TRUE(client().download(out) == expected);
  exclusive_scan(client(), in, out);
  expected.insert(expected.begin(), 0);
  expected.pop_back();
  EXPECT_TRUE(client().download(out) == expected);
}

// The devices here that may wait all run one cube at a time, so they never find a post missing or go back far.
TEST(Scan, LooksBackToTheLastRunningTotal) {
  const Client on = detail::DeviceModel(client()).cubes_may_wait ? client() : Client::open("interp", {.plane_dim = 8});
  using Compose = detail::Function<std::remove_const_t<decltype(kCompose)>>;
  const Kernel look{"look", [](Array<u64> posts, Array<u32> found) {
                      const Val<u32> total = detail::look_back<u32>(posts, cube_pos() + 1, Compose(kCompose));
                      if_(unit_pos() == 0, [&] { found[cube_pos()] = total; });
                    }};
  const std::vector<u32> maps = random_maps(220);
  std::vector<u32> running(maps.size());
  std::inclusive_scan(maps.begin(), maps.end(), running.begin(), kCompose);
  std::vector<u64> posts;
  for (const u32 map : maps) posts.push_back(detail::kTileTotal | map);
  for (const u32 tile : {0, 150, 153, 154}) posts[tile] = detail::kRunningTotal | running[tile];
  const Buffer<u32> found = on.empty<u32>(maps.size());
  look.launch(on, {maps.size()}, {on.properties().plane_dim}, on.upload(posts), found);
  EXPECT_EQ(on.download(found), running);
}

#ifdef KILN_HAS_CPU
TEST(Scan, LooksBackAmongCubesThatRunAtOnce) {
  const Client threads = Client::open("cpu", {.threads = 8});
  std::vector<u32> maps = random_maps(1'000'003);
  const Buffer<u32> buffer = threads.upload(maps);
  for (int round = 0; round < 5; ++round) {
    detail::scan_in_one_pass<u32>(threads, buffer, buffer, kCompose, std::nullopt);
    std::inclusive_scan(maps.begin(), maps.end(), maps.begin(), kCompose);
    ASSERT_EQ(threads.download(buffer), maps);
  }
}

TEST(Scan, GivesTheSameFloatsOnAnyNumberOfThreads) {
  const std::vector<f32> values = random_values<f32>(1'000'003);
  const auto scanned = [&](u32 threads) {
    const Client cpu = Client::open("cpu", {.threads = threads});
    const Buffer<f32> buffer = cpu.upload(values);
    inclusive_scan(cpu, buffer, buffer);
    return cpu.download(buffer);
  };
  EXPECT_TRUE(scanned(1) == scanned(3));
}
#endif

TEST(Scan, WrapsNarrowSignedSums) {
  std::vector<i8> values = random_values<i8>(9001);
  const Buffer<i8> buffer = client().upload(values);
  exclusive_scan(client(), buffer, buffer, -7);
  std::exclusive_scan(values.begin(), values.end(), values.begin(), i8{-7}, std::plus<i8>{});
  EXPECT_EQ(client().download(buffer), values);
}

TEST(Scan, RefusesBadCalls) {
  const Buffer<u32> data = client().upload<u32>({1, 2, 3, 4});
  EXPECT_EQ(error_of([&] { inclusive_scan(client(), data, data.slice(0, 3)); }),
            "inclusive_scan(in [4], out [3]): out must have the shape [4]");
  EXPECT_EQ(error_of([&] { exclusive_scan(client(), data.slice(0, 3), data.slice(1, 4)); }),
            "exclusive_scan(in [3], out [3]): out overlaps in, but not element for element");
  EXPECT_EQ(error_of([&] { exclusive_scan(client(), data, data, -1); }),
            "exclusive_scan(in [4], out [4]): initial is -1, which does not fit in u32");
  EXPECT_EQ(client().download(data), (std::vector<u32>{1, 2, 3, 4}));
}

TEST(Compact, KeepsWhatPassesInOrder) {
  for (const u64 size : {u64{0}, u64{1}, past_two_tiles()}) {
    std::vector<f32> values = random_values<f32>(size);
    if (size > 1) values[1] = kNan;
    const Buffer<f32> out = client().zeros<f32>(size);
    const u64 kept = compact(client(), client().upload(values), out, [](Val<f32> x) { return x < 0.25F; });
    std::erase_if(values, [](f32 x) { return !(x < 0.25F); });
    EXPECT_EQ(kept, values.size());
    values.resize(size);
    EXPECT_EQ(client().download(out), values);
  }
}

TEST(Compact, TakesFlagsAndRefusesBadCalls) {
  const Buffer<i32> in = client().upload<i32>({1, 2, 3, 4});
  const Buffer<bool> flags = client().upload(std::vector{true, false, true, true});
  const Buffer<i32> out = client().zeros<i32>(3);
  EXPECT_EQ(error_of([&] { compact(client(), in, out.slice(0, 2), flags); }),
            "compact(in [4], flags [4], out [2]): 3 elements are kept, which is more than out can hold");
  EXPECT_THAT(error_of([&] { compact(client(), in, out, flags.slice(0, 3)); }), HasSubstr("needs one flag"));
  EXPECT_THAT(error_of([&] { compact(client(), in, in, flags); }), HasSubstr("out overlaps in"));
  EXPECT_EQ(client().download(out), std::vector<i32>(3));
  EXPECT_EQ(compact(client(), in, out, flags), 3);
  EXPECT_EQ(client().download(out), (std::vector{1, 3, 4}));
}

}  // namespace
}  // namespace kiln::library::test
