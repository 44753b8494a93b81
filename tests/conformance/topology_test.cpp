// Positions, and the shapes of cubes and grids.
#include <gtest/gtest.h>

#include <algorithm>

#include "tests/conformance/support/device.hpp"
#include "tests/conformance/support/probe.hpp"

namespace kiln::conformance {
namespace {

using U = const Unit&;

void expect_every_position(const Probe& p) {
  const Grid grid = p.grid();
  const u32 width = plane_width();
  p.expect("absolute_pos", absolute_pos(), [](U u) { return u.absolute.linear; });
  p.expect("absolute_pos_x", absolute_pos_x(), [](U u) { return u.absolute.x; });
  p.expect("absolute_pos_y", absolute_pos_y(), [](U u) { return u.absolute.y; });
  p.expect("absolute_pos_z", absolute_pos_z(), [](U u) { return u.absolute.z; });
  p.expect("absolute_pos<u64>", absolute_pos<u64>(), [](U u) { return u.absolute.linear; });
  p.expect("unit_pos", unit_pos(), [](U u) { return u.unit.linear; });
  p.expect("unit_pos_x", unit_pos_x(), [](U u) { return u.unit.x; });
  p.expect("unit_pos_y", unit_pos_y(), [](U u) { return u.unit.y; });
  p.expect("unit_pos_z", unit_pos_z(), [](U u) { return u.unit.z; });
  p.expect("cube_pos", cube_pos(), [](U u) { return u.cube.linear; });
  p.expect("cube_pos_x", cube_pos_x(), [](U u) { return u.cube.x; });
  p.expect("cube_pos_y", cube_pos_y(), [](U u) { return u.cube.y; });
  p.expect("cube_pos_z", cube_pos_z(), [](U u) { return u.cube.z; });
  p.expect("cube_dim", cube_dim(), grid.cube_units());
  p.expect("cube_dim_x", cube_dim_x(), grid.dim.x);
  p.expect("cube_dim_y", cube_dim_y(), grid.dim.y);
  p.expect("cube_dim_z", cube_dim_z(), grid.dim.z);
  p.expect("cube_count", cube_count(), grid.cubes());
  p.expect("cube_count_x", cube_count_x(), grid.count.x);
  p.expect("cube_count_y", cube_count_y(), grid.count.y);
  p.expect("cube_count_z", cube_count_z(), grid.count.z);
  p.expect("plane_dim", plane_dim(), width);
  p.expect("plane_pos", plane_pos(), [=](U u) { return u.unit.linear / width; });
  p.expect("unit_pos_plane", unit_pos_plane(), [=](U u) { return u.unit.linear % width; });
  p.expect("a load at a 2-D position", p.noise(absolute_pos_y() * 2 + absolute_pos_x()), [=](U u) {
    const u32 index = u.absolute.y * 2 + u.absolute.x;
    return index < std::max(grid.units(), 256U) ? noise(index) : 0;
  });
}

TEST(Positions, InOneDimension) {
  const u32 width = plane_width();
  std::vector<Grid> grids;
  for (const u32 units : {1U, 3U, width, width + 1, 3 * width - 1}) grids.push_back({CubeCount{3}, CubeDim{units}});
  check_units(grids, expect_every_position);
}

TEST(Positions, InRowsNarrowerOrWiderThanAPlane) {
  check_units({{CubeCount{3, 2}, CubeDim{8, 8}},
               {CubeCount{2, 3, 4}, CubeDim{5, 3, 2}},
               {CubeCount{3, 2}, CubeDim{1, 19}},
               {CubeCount{2, 1, 2}, CubeDim{1, 1, 9}},
               {CubeCount{1, 2, 3}, CubeDim{2, 2, 8}},
               {CubeCount{2, 2}, CubeDim{24, 3}},
               {CubeCount{2, 2, 2}, CubeDim{32, 2, 2}}},
              expect_every_position);
}

TEST(Positions, InTheLargestCube) {
  const u32 most = client().properties().max_cube_units;
  check_units({{CubeCount{2}, CubeDim{most}}, {CubeCount{1, 2}, CubeDim{32, most / 32}}}, expect_every_position);
}

// What one unit saw, in a number that does not wrap to the same for two units.
template <class Number>
Number signature(Number cube_x, Number cube_y, Number cube_z, Number cube, Number counts) {
  return cube_x * 3 + cube_y * 1'000'003 + cube_z * 77'777 + cube * 11 + counts;
}

void sign_in(Array<u32> out) {
  out[absolute_pos()] += signature<Val<u32>>(cube_pos_x(), cube_pos_y(), cube_pos_z(), cube_pos(),
                                             cube_count_x() + 2 * cube_count_y() + 5 * cube_count_z());
}
constexpr Kernel kSignIn{"sign_in", sign_in};

TEST(Grid, RunsEachCubeOnceBeyond65535OnAnyAxis) {
  for (const CubeCount count :
       {CubeCount{70'001}, CubeCount{1, 65'536}, CubeCount{2, 1, 65'537}, CubeCount{41, 43, 39}}) {
    const Grid grid{count, CubeDim{2}};
    std::vector<u32> expected;
    for (const Unit& u : units_of(grid)) {
      expected.push_back(signature(u.cube.x, u.cube.y, u.cube.z, u.cube.linear, count.x + 2 * count.y + 5 * count.z));
    }
    expected.resize(expected.size() + 100);
    const Buffer<u32> out = client().zeros<u32>(expected.size());
    kSignIn.launch(client(), count, grid.dim, out);
    EXPECT_EQ(client().download(out), expected) << grid;
  }
}

TEST(Grid, WithAZeroDoesNothing) {
  const Buffer<u32> out = client().zeros<u32>(64);
  for (const CubeCount count : {CubeCount{0}, CubeCount{3, 0}, CubeCount{3, 2, 0}, CubeCount::covering(0, 2)}) {
    kSignIn.launch(client(), count, CubeDim{2}, out);
  }
  EXPECT_EQ(client().download(out), std::vector<u32>(64));
}

TEST(Grid, CoveringRoundsUp) {
  EXPECT_EQ(CubeCount::covering(64, 64).x, 1U);
  EXPECT_EQ(CubeCount::covering(65, 64).x, 2U);
  EXPECT_EQ(CubeCount::covering(0xffff'ffff, 64).x, 1U << 26);
}

}  // namespace
}  // namespace kiln::conformance
