// Plane operations on every type, in whole and partial planes.
#include <gtest/gtest.h>

#include <algorithm>
#include <limits>
#include <numeric>

#include "tests/conformance/support/device.hpp"
#include "tests/conformance/support/probe.hpp"

namespace kiln::conformance {
namespace {

using U = const Unit&;

// What a unit can see of its plane.
struct PlaneView {
  std::vector<Wide> values;  // Of the units that exist.
  u32 lane;

  [[nodiscard]] Wide from(u64 source) const { return values[source < values.size() ? source : lane]; }
  [[nodiscard]] Wide sum_of_first(u64 count) const {
    return std::accumulate(values.begin(), values.begin() + static_cast<i64>(count), Wide{0});
  }
};

using Source = Wide (*)(u32 unit);
using Rule = Wide (*)(const PlaneView&);
using P = const PlaneView&;

// What `rule` gives when each unit holds the value that `source` gives for its `unit_pos()`.
Probe::Expected over_plane(const Probe& p, ElementType type, Source source, Rule rule) {
  return [=, units = p.grid().cube_units()](U u) {
    const u32 width = plane_width();
    PlaneView view{{}, u.unit.linear % width};
    const u32 first = u.unit.linear - view.lane;
    for (u32 i = first; i < std::min(first + width, units); ++i) view.values.push_back(type.wrap(source(i)));
    return rule(view);
  };
}

// Sums of these are exact in any order, and wrap in 8 bits.
Wide term(u32 unit) { return Wide{noise(unit) % 201} - 100; }
Val<i32> traced_term(const Probe& p) { return cast<i32>(p.noise(unit_pos()) % 201) - 100; }

// 3 in every fifth unit and otherwise 1 or -1, so that a product of 64 is exact in f32.
Wide factor(u32 unit) { return unit % 5 == 0 ? 3 : Wide{noise(unit) & 2} - 1; }
Val<i32> traced_factor(const Probe& p) {
  return select(unit_pos() % 5 == 0, 3, cast<i32>(p.noise(unit_pos()) & 2) - 1);
}

Wide sum(P plane) { return plane.sum_of_first(plane.values.size()); }
Wide inclusive_sum(P plane) { return plane.sum_of_first(plane.lane + 1); }
Wide exclusive_sum(P plane) { return plane.sum_of_first(plane.lane); }
Wide product(P plane) { return std::accumulate(plane.values.begin(), plane.values.end(), Wide{1}, std::multiplies{}); }
Wide least(P plane) { return std::ranges::min(plane.values); }
Wide greatest(P plane) { return std::ranges::max(plane.values); }
Wide first(P plane) { return plane.values.front(); }
Wide third_or_first(P plane) { return plane.values[plane.values.size() > 2 ? 2 : 0]; }
Wide mirrored(P plane) { return plane.from(plane_width() - 1 - plane.lane); }
Wide partner(P plane) { return plane.from(plane.lane ^ 3); }
Wide below(P plane) { return plane.from(u64{plane.lane} - 1); }
Wide above(P plane) { return plane.from(plane.lane + 2); }
Wide own(P plane) { return plane.values[plane.lane]; }

// `pick` takes the scalar to check from a result.
template <class V, class Pick>
void expect_operations(const Probe& p, const Val<V>& x, const Val<V>& factors, const Pick& pick) {
  const auto expect = [&](const char* name, const Val<V>& result, Rule rule, Source source = term) {
    p.expect(name, pick(result), over_plane(p, kTypeOf<V>, source, rule));
  };
  expect("plane_sum", plane_sum(x), sum);
  expect("plane_prod", plane_prod(factors), product, factor);
  expect("plane_min", plane_min(x), least);
  expect("plane_max", plane_max(x), greatest);
  expect("plane_inclusive_sum", plane_inclusive_sum(x), inclusive_sum);
  expect("plane_exclusive_sum", plane_exclusive_sum(x), exclusive_sum);
  expect("plane_broadcast", plane_broadcast(x, p.opaque(2)), third_or_first);
  expect("plane_shuffle", plane_shuffle(x, plane_dim() - 1 - unit_pos_plane()), mirrored);
  expect("plane_shuffle_xor", plane_shuffle_xor(x, 3), partner);
  expect("plane_shuffle_up", plane_shuffle_up(x, 1), below);
  expect("plane_shuffle_down", plane_shuffle_down(x, p.opaque(2)), above);
}

template <class... T>
void expect_for_types(const Probe& p) {
  (expect_operations<T>(p, cast<T>(traced_term(p)), cast<T>(traced_factor(p)), std::identity{}), ...);
}

Grid whole_planes() { return {CubeCount{2}, CubeDim{2 * plane_width()}}; }
Grid with_a_partial_plane() { return {CubeCount{2}, CubeDim{2 * plane_width() + 3}}; }

std::vector<Grid> every_shape() {
  return {whole_planes(), with_a_partial_plane(), {CubeCount{2}, CubeDim{1}}, {CubeCount{2, 2}, CubeDim{5, 3, 2}}};
}

TEST(Plane, OperationsOn32BitTypes) { check_units(every_shape(), expect_for_types<i32, u32, f32>); }

TEST(Plane, OperationsOn64BitTypes) {
  check_units({whole_planes(), with_a_partial_plane()},
              has_f64() ? expect_for_types<i64, u64, f64> : expect_for_types<i64, u64>);
}

TEST(Plane, OperationsOnNarrowTypes) {
  check_units({whole_planes(), with_a_partial_plane()}, expect_for_types<i8, u8, i16, u16>);
}

// A cube of a power of two takes a GPU's fastest shuffles, though it may fill only a part of a plane.
TEST(Plane, OperationsInSmallCubes) {
  check_units({{CubeCount{2}, CubeDim{2}}, {CubeCount{2}, CubeDim{8}}, {CubeCount{2}, CubeDim{8, 4}}},
              expect_for_types<i32, f32>);
}

// GPUs have instructions of their own for some constants.
TEST(Plane, ShufflesByEachConstant) {
  check_units({whole_planes(), with_a_partial_plane(), {CubeCount{1}, CubeDim{16}}}, [](const Probe& p) {
    const Val<i32> x = traced_term(p);
    const auto expect = [&](const std::string& name, const Val<i32>& moved, const std::function<u64(u32)>& source) {
      p.expect(name, moved, [=, units = p.grid().cube_units()](U u) {
        const u32 first = u.unit.linear / plane_width() * plane_width();
        const u64 lane = source(u.unit.linear - first);
        return term(lane < plane_width() && first + lane < units ? first + static_cast<u32>(lane) : u.unit.linear);
      });
    };
    for (const u32 by : {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 21, 31, 32, 63})
      expect("xor " + std::to_string(by), plane_shuffle_xor(x, by), [=](u32 lane) { return lane ^ by; });
    for (const u32 by : {1, 2, 16, 31, 33}) {
      expect("up " + std::to_string(by), plane_shuffle_up(x, by), [=](u32 lane) { return u64{lane} - by; });
      expect("down " + std::to_string(by), plane_shuffle_down(x, by), [=](u32 lane) { return lane + by; });
    }
  });
}

TEST(Plane, OperationsOnEachLaneOfALine) {
  check_units({with_a_partial_plane()}, [](const Probe& p) {
    const Val<f32> x = cast<f32>(traced_term(p));
    const Val<f32> y = cast<f32>(traced_factor(p));
    expect_operations<Line<f32>>(p, line_of(x, y, y), line_of(y, x, x), [](const auto& line) { return line[0]; });
    expect_operations<Line<f32>>(p, line_of(y, y, x), line_of(x, x, y), [](const auto& line) { return line[2]; });
  });
}

TEST(Plane, OperationsOnValuesThatTheCompilerKnowsAbout) {
  check_units({with_a_partial_plane()}, [](const Probe& p) {
    const auto expect = [&](const std::string& name, const Val<u32>& x, Source source) {
      const auto rule = [&](Rule chosen) { return over_plane(p, kTypeOf<u32>, source, chosen); };
      p.expect("plane_sum of " + name, plane_sum(x), rule(sum));
      p.expect("plane_min of " + name, plane_min(x), rule(least));
      p.expect("plane_max of " + name, plane_max(x), rule(greatest));
      p.expect("plane_inclusive_sum of " + name, plane_inclusive_sum(x), rule(inclusive_sum));
      p.expect("plane_exclusive_sum of " + name, plane_exclusive_sum(x), rule(exclusive_sum));
      p.expect("plane_shuffle_down of " + name, plane_shuffle_down(x, 2), rule(above));
    };
    expect("a constant", 3, [](u32) { return Wide{3}; });
    expect("a scalar argument", p.opaque(5), [](u32) { return Wide{5}; });
    expect("a position that wraps", unit_pos() - 2, [](u32 unit) { return Wide{unit} - 2; });
  });
}

TEST(Plane, ShufflesFromMissingUnits) {
  check_units(every_shape(), [](const Probe& p) {
    const Val<i32> x = traced_term(p);
    const auto rule = [&](Rule chosen) { return over_plane(p, kTypeOf<i32>, term, chosen); };
    p.expect("plane_shuffle beyond the plane", plane_shuffle(x, plane_dim() + 1), rule(own));
    p.expect("plane_shuffle_xor beyond the plane", plane_shuffle_xor(x, plane_dim()), rule(own));
    p.expect("plane_shuffle_up by the width", plane_shuffle_up(x, plane_dim()), rule(own));
    p.expect("plane_shuffle_up by 2^32 - 1", plane_shuffle_up(x, p.opaque(~0U)), rule(own));
    p.expect("plane_shuffle_down by 2^32 - 1", plane_shuffle_down(x, p.opaque(~0U)), rule(own));
    p.expect("plane_shuffle_down by 0", plane_shuffle_down(x, 0), rule(own));
    p.expect("plane_broadcast beyond the plane", plane_broadcast(x, plane_dim() + 1), rule(first));
    p.expect("plane_shuffle from the last lane", plane_shuffle(x, plane_dim() - 1),
             rule([](P plane) { return plane.from(plane_width() - 1); }));
    p.expect("plane_shuffle from a loaded lane", plane_shuffle(x, p.noise(unit_pos_plane()) % (plane_dim() + 2)),
             rule([](P plane) { return plane.from(noise(plane.lane) % (plane_width() + 2)); }));
    p.expect("plane_shuffle_up by a varying distance", plane_shuffle_up(x, unit_pos_plane() % 3),
             rule([](P plane) { return plane.from(plane.lane - plane.lane % 3); }));
  });
}

Wide ballot(P plane) {
  Wide bits = 0;
  for (u32 lane = 0; lane < plane.values.size(); ++lane) bits |= plane.values[lane] << lane;
  return bits;
}

TEST(Plane, VotesCountOnlyUnitsThatExist) {
  check_units(every_shape(), [](const Probe& p) {
    const auto expect = [&](const std::string& name, const Val<bool>& vote, Source source) {
      const auto rule = [&](Rule chosen) { return over_plane(p, kTypeOf<bool>, source, chosen); };
      p.expect("plane_all of " + name, plane_all(vote), rule(least));
      p.expect("plane_any of " + name, plane_any(vote), rule(greatest));
      p.expect("plane_ballot of " + name, plane_ballot(vote), rule(ballot));
      p.expect("plane_broadcast of " + name, plane_broadcast(vote, 2), rule(third_or_first));
      p.expect("plane_shuffle_xor of " + name, plane_shuffle_xor(vote, 3), rule(partner));
    };
    expect("true", true, [](u32) { return Wide{1}; });
    expect("loaded values", p.noise(unit_pos()) % 2 == 1, [](u32 unit) -> Wide { return noise(unit) % 2; });
    expect("all but one", unit_pos() != 2, [](u32 unit) -> Wide { return unit != 2; });
    expect("existing", unit_pos() < p.opaque(p.grid().cube_units()), [](u32) { return Wide{1}; });
    expect("missing", unit_pos() >= p.opaque(p.grid().cube_units()), [](u32) { return Wide{0}; });
    p.expect("plane_elect", plane_elect(), [](U u) { return u.unit.linear % plane_width() == 0; });
  });
}

TEST(Plane, MinAndMaxPassOverNan) {
  check_units({with_a_partial_plane()}, [](const Probe& p) {
    constexpr f32 kNan = std::numeric_limits<f32>::quiet_NaN();
    const Val<f32> x = select(unit_pos_plane() == 2 % plane_dim(), cast<f32>(traced_term(p)), kNan);
    p.expect("plane_min", plane_min(x), over_plane(p, kTypeOf<f32>, term, third_or_first));
    p.expect("plane_max", plane_max(x), over_plane(p, kTypeOf<f32>, term, third_or_first));
    const Val<f32> nan = bitcast<f32>(p.noise(unit_pos()) | 0x7fc0'0000);
    p.expect("of NaN alone", is_nan(plane_min(nan)) & is_nan(plane_max(nan)), [](U) { return 1; });
  });
}

TEST(Plane, OperationsUnderControlThatIsUniformInThePlane) {
  check_units(every_shape(), [](const Probe& p) {
    const Val<i32> x = traced_term(p);
    const auto rule = [&](Rule chosen) { return over_plane(p, kTypeOf<i32>, term, chosen); };
    const auto in_odd_plane = [](U u) { return u.unit.linear / plane_width() % 2 == 1; };

    const Val<i32> by_position =
        if_else(plane_pos() % 2 == 1, [&] { return plane_max(x); }, [&] { return plane_sum(x); });
    p.expect("a branch on plane_pos", by_position,
             [=, odd = rule(greatest), even = rule(sum)](U u) { return in_odd_plane(u) ? odd(u) : even(u); });

    Var<i32> by_sum = 0;
    if_(plane_sum(x) > 0, [&] { by_sum = plane_shuffle_xor(x, 3); });
    p.expect<i32>("a branch on a sum", by_sum, rule([](P plane) { return sum(plane) > 0 ? partner(plane) : 0; }));

    Var<i32> left = x;
    Var<i32> trips = 0;
    while_([&] { return plane_any(left > 0); },
           [&] {
             if_(left > 0, [&] { left -= 10; });
             trips += plane_sum(cast<i32>(plane_elect()));
           });
    p.expect<i32>("a loop on a vote", trips,
                  rule([](P plane) { return std::max<Wide>(0, (greatest(plane) + 9) / 10); }));

    return_if(plane_pos() % 2 == 1);
    p.expect("after other planes return", plane_min(x),
             [=, expected = rule(least)](U u) { return only_if(!in_odd_plane(u), expected(u)); });
  });
}

TEST(Plane, SyncPlaneOrdersSharedMemory) {
  check_units({whole_planes()}, [](const Probe& p) {
    Shared<i32> cells(p.grid().cube_units());
    Var<i32> x = traced_term(p);
    for ([[maybe_unused]] const Val<u32> trip : range(2 * plane_pos() + 1)) {
      cells[unit_pos()] = x;
      sync_plane();
      x = cells[unit_pos() ^ (3 % plane_dim())];
      sync_plane();
    }
    p.expect<i32>("swapped an odd number of times", x, over_plane(p, kTypeOf<i32>, term, partner));
  });
}

}  // namespace
}  // namespace kiln::conformance
