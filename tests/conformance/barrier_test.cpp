// Shared memory, and barriers in every place that allows one.
#include <gtest/gtest.h>

#include <bit>

#include "tests/conformance/support/device.hpp"
#include "tests/conformance/support/probe.hpp"

namespace kiln::conformance {
namespace {

using U = const Unit&;

// Passes values round the cube: each unit gets that of the unit after it.
class Ring {
 public:
  explicit Ring(const Probe& p) : cells_(p.grid().cube_units()) {}

  Val<u32> pass(const Val<u32>& value) {
    cells_[unit_pos()] = value;
    sync_cube();
    const Val<u32> received = cells_[(unit_pos() + 1) % cube_dim()];
    sync_cube();
    return received;
  }

 private:
  Shared<u32> cells_;
};

Val<u32> own_number(const Probe& p) { return p.noise(unit_pos()) + cube_pos(); }

// The `own_number` of the unit `distance` further round the cube.
u32 number_at(const Grid& grid, U u, u32 distance) {
  return noise((u.unit.linear + distance) % grid.cube_units()) + u.cube.linear;
}

Probe::Expected passed(const Probe& p, u32 times) {
  return [grid = p.grid(), times](U u) { return number_at(grid, u, times); };
}

TEST(Barrier, OrdersSharedMemoryInCubesOfAnyShape) {
  std::vector<Grid> grids = kMixedGrids;
  grids.push_back({CubeCount{300}, CubeDim{1}});
  grids.push_back({CubeCount{2, 2}, CubeDim{8, 8}});
  grids.push_back({CubeCount{3}, CubeDim{client().properties().max_cube_units}});
  check_units(grids, [](const Probe& p) {
    Ring ring(p);
    p.expect("passed twice", ring.pass(ring.pass(own_number(p))), passed(p, 2));
  });
}

TEST(Barrier, OrdersBufferMemoryWithinACube) {
  const Grid grid{CubeCount{5}, CubeDim{70}};
  const Buffer<u32> data = client().zeros<u32>(grid.units());
  test_kernel([](Array<u32> cells) {
    cells[absolute_pos()] = absolute_pos();
    sync_cube();
    const Val<u32> mirrored = cells[(cube_pos() + 1) * cube_dim() - 1 - unit_pos()];
    sync_cube();
    cells[absolute_pos()] = mirrored;
  }).launch(grid, data);
  std::vector<u32> expected;
  for (const Unit& u : units_of(grid)) expected.push_back(u.cube.linear * 70 + 69 - u.unit.linear);
  EXPECT_EQ(client().download(data), expected);
}

TEST(Barrier, InUniformBranchesAndLoops) {
  check_units(kMixedGrids, [](const Probe& p) {
    const Grid grid = p.grid();
    Ring ring(p);
    Var<u32> v = own_number(p);
    if_(cube_pos() % 2 == 0, [&] { v = ring.pass(v); }).else_([&] { v = ring.pass(ring.pass(v)); });
    p.expect("in both branches", v, [=](U u) { return number_at(grid, u, 1 + u.cube.linear % 2); });

    v = own_number(p);
    for (const Val<u32> i : range(p.noise(cube_pos()) % 4)) {
      for ([[maybe_unused]] const Val<u32> j : range(i + 1)) v = ring.pass(v);
    }
    p.expect("in nested loops with a loaded bound", v, [=](U u) {
      const u32 n = noise(u.cube.linear) % 4;
      return number_at(grid, u, n * (n + 1) / 2);
    });

    v = own_number(p);
    for ([[maybe_unused]] const Val<u32> i : range(p.opaque(0))) v = ring.pass(v);
    p.expect("in a loop of no trips", v, passed(p, 0));

    Var<u32> trips = 0;
    const auto passing_test = [&] {
      v = ring.pass(v);
      return trips < p.opaque(2);
    };
    while_(passing_test, [&] { trips += 1; });
    p.expect("in the condition of a loop", v, passed(p, 3));
  });
}

TEST(Barrier, WithUniformBreakContinueAndReturn) {
  check_units(kMixedGrids, [](const Probe& p) {
    const Grid grid = p.grid();
    Ring ring(p);
    Var<u32> v = own_number(p);
    for (const Val<u32> i : range(p.opaque(10))) {
      continue_if(i == 1);
      v = ring.pass(v);
      if_(i == 2, [&] {
        v = ring.pass(v);
        continue_if(true);
      });
      break_if(i == 3 + cube_pos());
    }
    p.expect("after the loop", v, [=](U u) { return number_at(grid, u, 4 + u.cube.linear); });

    v = own_number(p);
    for (const Val<u32> i : range(p.opaque(2))) {
      v = ring.pass(v);
      return_if(cube_pos() == 1 && i == 1);
    }
    p.expect("after a cube has returned", ring.pass(v),
             [=](U u) { return only_if(u.cube.linear != 1, number_at(grid, u, 3)); });
  });
}

TEST(Barrier, AfterDivergenceAndBeforeADivergentReturn) {
  check_units(kMixedGrids, [](const Probe& p) {
    const Grid grid = p.grid();
    Ring ring(p);
    Var<u32> v = own_number(p);
    for ([[maybe_unused]] const Val<u32> round : range(p.opaque(2))) {
      Var<u32> rounded = v;
      while_([&] { return rounded % 8 != 0; }, [&] { rounded += 1; });
      v = ring.pass(rounded + 1);
    }
    return_if(unit_pos() % 3 == 1);
    p.expect("the units that stay", v,
             [=](U u) { return only_if(u.unit.linear % 3 != 1, (number_at(grid, u, 2) + 7) / 8 * 8 + 9); });
  });
}

TEST(Barrier, BeforeADivergentContinueInABranchThatMayBreak) {
  check_units(kMixedGrids, [](const Probe& p) {
    Ring ring(p);
    Var<u32> v = own_number(p);
    Var<u32> whole_trips = 0;
    // With no known bound on its trips, the loop would lose its `continue` to the workaround for lavapipe.
    for (const Val<u32> i : range(p.opaque(10) & 15)) {
      if_(i % 2 == 1, [&] {
        break_if(i == 5);
        v = ring.pass(v);
        continue_if(unit_pos() % 3 == 0);
      });
      continue_if(unit_pos() == i);
      whole_trips += 1;
    }
    p.expect("passed in odd trips", ring.pass(v), passed(p, 3));
    p.expect("the whole trips", whole_trips, [](U u) {
      const u32 unit = u.unit.linear;
      return (unit % 3 == 0 ? 3 : 5) - (unit < 5 && unit != 3 ? 1 : 0);
    });
  });
}

TEST(Barrier, KeepsValuesOfEveryKindAndLocalArrays) {
  check_units(kMixedGrids, [](const Probe& p) {
    const auto x_of = [](U u) { return noise(u.absolute.linear); };
    const Val<u32> x = p.noise(absolute_pos());
    const Val<bool> flag = x % 3 == 0;
    const Val<i8> narrow = cast<i8>(x);
    const auto wide = has_f64() ? std::optional(cast<f64>(x)) : std::nullopt;
    const Val<Line<u32>> line = line_of(x, x / 2, x / 3);
    const Val<u32> uniform = p.noise(cube_pos());
    const Val<u32> affine = unit_pos() * 2 + p.opaque(5);
    const Val<u32> of_the_plane = plane_max(unit_pos() - unit_pos_plane());
    Local<u32> local(5);
    Shared<u32> cells(p.grid().cube_units());
    cells[unit_pos()] = x;
    const Val<u32> before = cells[unit_pos()];
    for (const Val<u32> i : range(p.opaque(3))) {
      local[(x % 5 + i) % 5] = x + i;
      sync_cube();
      cells[unit_pos()] = i;
    }
    sync_cube();
    p.expect("a bool", flag, [=](U u) { return x_of(u) % 3 == 0; });
    p.expect("an i8", narrow, x_of);
    if (wide) p.expect("an f64", *wide, x_of);
    p.expect("a line", line[x % 3], [=](U u) { return x_of(u) / (x_of(u) % 3 + 1); });
    p.expect("a uniform value", uniform, [](U u) { return noise(u.cube.linear); });
    p.expect("an affine value", p.noise(affine), [](U u) { return noise(u.unit.linear * 2 + 5); });
    p.expect("a value of the plane", of_the_plane, [](U u) { return u.unit.linear / plane_width() * plane_width(); });
    p.expect("a load of memory since overwritten", before, x_of);
    p.expect("a local array", local[(x % 5 + 1) % 5] + local[(x % 5 + 3) % 5], [=](U u) { return x_of(u) + 1; });
  });
}

TEST(Barrier, TreeReductionWithATracedStride) {
  check_units(kMixedGrids, [](const Probe& p) {
    const Grid grid = p.grid();
    Shared<u32> partial(grid.cube_units());
    partial[unit_pos()] = own_number(p);
    Var<u32> half = std::bit_ceil(grid.cube_units()) / 2;
    while_([&] { return half > 0; },
           [&] {
             sync_cube();
             if_(unit_pos() < half, [&] { partial[unit_pos()] += partial[unit_pos() + half]; });
             half /= 2;
           });
    sync_cube();
    p.expect("the sum", partial[0], [=](U u) {
      u32 total = 0;
      for (u32 i = 0; i < grid.cube_units(); ++i) total += number_at(grid, u, i);
      return total;
    });
  });
}

TEST(Barrier, UniformLoadSteersFurtherBarriers) {
  check_units(kMixedGrids, [](const Probe& p) {
    const Grid grid = p.grid();
    Ring ring(p);
    Shared<u32> left(2);
    const Val<bool> is_last = unit_pos() == cube_dim() - 1;
    if_(is_last, [&] { left[1] = cube_pos() + 2; });
    Var<u32> v = own_number(p);
    while_([&] { return uniform_load(left, p.opaque(1)) > 0; },
           [&] {
             if_(unit_pos() == 0, [&] { left[1] -= 1; });
             v = ring.pass(v);
           });
    p.expect("the passes", v, [=](U u) { return number_at(grid, u, u.cube.linear + 2); });
    p.expect("out of bounds", uniform_load(left, p.opaque(2)), 0);
  });
}

TEST(Barrier, InALoopThatWouldNotEndOnLoadsOfZero) {
  check_units(kMixedGrids, [](const Probe& p) {
    Shared<u32> trips(1);
    if_(unit_pos() == 0, [&] { trips[0] = 0; });
    while_([&] { return uniform_load(trips, 0) < 3; }, [&] { if_(unit_pos() == 0, [&] { trips[0] += 1; }); });
    p.expect("the trips", trips[0], 3);
  });
}

TEST(SharedMemory, EachDeclarationIsADistinctArray) {
  check_units(kMixedGrids, [](const Probe& p) {
    const u32 units = p.grid().cube_units();
    const Val<u32> next = (unit_pos() + 1) % units;
    const auto filled = [&](u32 offset) {
      Shared<u32> cells(units);
      cells[unit_pos()] = own_number(p) + offset;
      return cells;
    };
    Shared<u8> odd_size(units);
    odd_size[unit_pos()] = cast<u8>(own_number(p));
    Shared<u64> aligned(units);
    aligned[unit_pos()] = cast<u64>(own_number(p)) << 32;
    const Shared<u32> first = filled(1);
    const Shared<u32> second = filled(2);
    sync_cube();
    p.expect("from one line of C++", first[next] - 1, passed(p, 1));
    p.expect("from the same line", second[next] - 2, passed(p, 1));
    const Shared<u32> third = filled(3);  // No barrier parts this from the reads above, so it cannot reuse them.
    sync_cube();
    p.expect("declared after the last use of others", third[next] - 3, passed(p, 1));
    p.expect("u64, unused meanwhile", cast<u32>(aligned[next] >> 32), passed(p, 1));
    p.expect<u8>("u8, unused meanwhile", odd_size[next], passed(p, 1));
    p.expect("the length", odd_size.len(), units);
  });
}

TEST(SharedMemory, SurvivesToTheNextTripOfALoop) {
  check_units(kMixedGrids, [](const Probe& p) {
    const u32 units = p.grid().cube_units();
    Shared<u32> early(units);
    early[unit_pos()] = own_number(p);
    Var<u32> v = 0;
    for (const Val<u32> trip : range(p.opaque(3))) {
      sync_cube();
      v = early[(unit_pos() + trip) % units];
      sync_cube();
      Ring late(p);
      v = late.pass(v);
    }
    p.expect("the last trip", v, passed(p, 3));
  });
}

TEST(SharedMemory, AllThatTheDeviceOffersIsUsable) {
  const u32 length = static_cast<u32>(client().properties().max_shared_bytes / sizeof(u64));
  check_units({{CubeCount{2}, CubeDim{64}}}, [=](const Probe& p) {
    Shared<u64> all(length);
    const Val<u32> spacing = length / 64;
    all[length - 1 - unit_pos() * spacing] = cast<u64>(own_number(p));
    sync_cube();
    p.expect("spread over it", cast<u32>(all[length - 1 - (unit_pos() + 1) % 64 * spacing]), passed(p, 1));
  });
}

}  // namespace
}  // namespace kiln::conformance
