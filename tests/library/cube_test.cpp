#include <kiln/ir/text.hpp>

#include <numeric>

#include "ir/analysis/shared_layout.hpp"
#include "ir/pipeline.hpp"
#include "tests/library/support.hpp"

namespace kiln::library::test {
namespace {

void compose_in_cube(Array<const u32> in, Array<u32> totals, Array<u32> inclusive, Array<u32> exclusive) {
  const Val<u32> i = (cube_pos() * cube_dim()) + unit_pos();
  totals[i] = cube_reduce(in[i], kCompose);
  inclusive[i] = cube_inclusive_scan(in[i], kCompose);
  exclusive[i] = cube_exclusive_scan(in[i], 0x30005U, kCompose);
}

TEST(Cube, KeepsTheOrderOfAnOperatorInCubesOfAnyShape) {
  const u32 most = std::min(client().properties().max_cube_units, 1024U);
  for (const CubeDim dim : {CubeDim{1}, CubeDim{3}, CubeDim{7, 5, 2}, CubeDim{most - 23}, CubeDim{most}}) {
    const u64 units = dim.units();
    const std::vector<u32> maps = random_maps(2 * units);
    std::vector<u32> totals;
    std::vector<u32> inclusive;
    std::vector<u32> exclusive;
    for (const auto cube : {std::span(maps).first(units), std::span(maps).last(units)}) {
      std::inclusive_scan(cube.begin(), cube.end(), std::back_inserter(inclusive), kCompose);
      std::exclusive_scan(cube.begin(), cube.end(), std::back_inserter(exclusive), 0x30005U, kCompose);
      totals.resize(inclusive.size(), inclusive.back());
    }
    const std::array out{client().empty<u32>(2 * units), client().empty<u32>(2 * units),
                         client().empty<u32>(2 * units)};
    Kernel{"compose", compose_in_cube}.launch(client(), CubeCount{2}, dim, client().upload(maps), out[0], out[1],
                                              out[2]);
    EXPECT_EQ(client().download(out[0]), totals) << units;
    EXPECT_EQ(client().download(out[1]), inclusive) << units;
    EXPECT_EQ(client().download(out[2]), exclusive) << units;
  }
}

void add_in_cube(Array<const u32> in, Array<u32> totals) {
  const Val<u32> i = (cube_pos() * cube_dim()) + unit_pos();
  // The second trip reuses the cells, and must not disturb a unit that still reads the first trip's.
  Var<u32> total = 0;
  for (const Val<u32> trip : range(in.len() / cube_dim())) total += cube_reduce(in[i] + trip);
  totals[i] = total;
}

TEST(Cube, AddsEveryUnitOnceInCubesOfAnyShape) {
  const u32 most = std::min(client().properties().max_cube_units, 1024U);
  for (const CubeDim dim :
       {CubeDim{2}, CubeDim{5}, CubeDim{17}, CubeDim{33}, CubeDim{7, 5, 2}, CubeDim{most - 23}, CubeDim{most}}) {
    const auto units = static_cast<u32>(dim.units());
    const std::vector<u32> values = random_values<u32>(u64{2} * units);
    std::vector<u32> expected;
    for (const auto cube : {std::span(values).first(units), std::span(values).last(units)})
      expected.resize(expected.size() + units, (2 * std::accumulate(cube.begin(), cube.end(), 0U)) + units);
    const Buffer<u32> totals = client().empty<u32>(values.size());
    Kernel{"add", add_in_cube}.launch(client(), CubeCount{2}, dim, client().upload(values), totals);
    EXPECT_EQ(client().download(totals), expected) << units;
  }
}

TEST(Cube, AddsSmallFloatsInF32) {
  const Kernel sums{"sums", [](Array<f16> data) {
                      const Val<f16> own = data[unit_pos()];
                      data[unit_pos()] = cube_reduce(own);
                      data[4 + unit_pos()] = cube_inclusive_scan(own);
                      data[8 + unit_pos()] = cube_exclusive_scan(own, 8192);
                    }};
  const Buffer<f16> data = client().upload<f16>({-49152, 0, 49152, 49152, 0, 0, 0, 0, 0, 0, 0, 0});
  sums.launch(client(), CubeCount{1}, CubeDim{4}, data);
  EXPECT_EQ(client().download(data),
            (std::vector<f16>{49152, 49152, 49152, 49152, -49152, -49152, 0, 49152, 8192, -40960, -40960, 8192}));
}

TEST(Cube, TakesOneSharedValueForEachUnitAndCall) {
  const Kernel scans{"scans", [](Array<u32> data) {
                       for (int round = 0; round < 20; ++round)
                         data[unit_pos()] = cube_inclusive_scan(data[unit_pos()]);
                     }};
  std::vector<u32> values = random_values<u32>(64);
  const Buffer<u32> data = client().upload(values);
  const ir::Function traced = ir::prepare(ir::parse(scans.kir({64}, data), "scans"));
  EXPECT_LE(lay_out_shared(traced).bytes, 20 * 64 * sizeof(u32));
  scans.launch(client(), {1}, {64}, data);
  for (int round = 0; round < 20; ++round) std::inclusive_scan(values.begin(), values.end(), values.begin());
  EXPECT_EQ(client().download(data), values);
}

struct Segment {
  Val<bool> starts;
  Val<f32> sum;
};

// The loop's barriers are accepted only if a reduction's result is uniform.
void sum_segments(Array<f32> out, Array<u32> trips) {
  const Var own = Segment{unit_pos() % 7 == 0, 1};
  const auto join = [](const Segment& a, const Segment& b) {
    return Segment{a.starts | b.starts, select(b.starts, b.sum, a.sum + b.sum)};
  };
  out[unit_pos()] = cube_inclusive_scan(own, join).sum;
  Var<u32> left = unit_pos();
  Var<u32> count = 0;
  while_([&] { return cube_reduce(left, Maximum{}) > 0; },
         [&] {
           left /= 2;
           ++count;
         });
  trips[unit_pos()] = count;
}

TEST(Cube, TakesStructsAndVariablesAndGivesAUniformResult) {
  const Buffer<f32> out = client().empty<f32>(100);
  const Buffer<u32> trips = client().empty<u32>(100);
  Kernel{"sum_segments", sum_segments}.launch(client(), CubeCount{1}, CubeDim{100}, out, trips);
  const std::vector<f32> sums = client().download(out);
  for (u32 i = 0; i < 100; ++i) EXPECT_EQ(sums[i], static_cast<f32>((i % 7) + 1)) << i;
  EXPECT_EQ(client().download(trips), std::vector<u32>(100, 7));
}

}  // namespace
}  // namespace kiln::library::test
