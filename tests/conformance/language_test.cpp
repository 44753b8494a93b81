// Lines as wholes, `switch_`, unroll hints, tables, structs as values, divisors and fences.
#include <gmock/gmock.h>

#include <cmath>
#include <numeric>

#include "tests/conformance/support/device.hpp"
#include "tests/conformance/support/probe.hpp"

namespace kiln::conformance {
namespace {

using testing::ElementsAre;

const std::vector<Grid> kRaggedGrid{{CubeCount{3}, CubeDim{37}}};

TEST(Lines, ReduceToAScalar) {
  check_units(kRaggedGrid, [](const Probe& probe) {
    const Val<u32> x = probe.noise(absolute_pos());
    const auto line = cast<i32>(line_of(x % 7, x % 11, x % 13, x % 3, x % 5)) - 2;
    const auto over = [](auto combine) {
      return [=](const Unit& unit) {
        const u32 own = noise(unit.absolute.linear);
        Wide result = Wide{own % 7} - 2;
        for (const u32 modulus : {11, 13, 3, 5}) result = combine(result, Wide{own % modulus} - 2);
        return result;
      };
    };
    const auto least = over([](Wide a, Wide b) { return std::min(a, b); });
    probe.expect("sum", line_sum(line), over(std::plus{}));
    probe.expect("prod", line_prod(line), over(std::multiplies{}));
    probe.expect("min", line_min(line), least);
    probe.expect("max", line_max(line), over([](Wide a, Wide b) { return std::max(a, b); }));
    probe.expect("all", line_all(line >= 0), [=](const Unit& unit) -> Wide { return least(unit) >= 0; });
    probe.expect("any", line_any(line == -2), [=](const Unit& unit) -> Wide { return least(unit) == -2; });
    probe.expect("dot", line_dot(line, line_of(1, -1, -1, -1, -1)), over(std::minus{}));
    // Only (a + b) + (c + d) loses both ones.
    const Val<f32> big = cast<f32>(probe.opaque(1 << 26));
    probe.expect("order", line_sum(line_of(big, 1.F, -big, 1.F)), [](const Unit&) { return 0; });
  });
}

template <class T>
void check_units_write_their_own_lanes(u32 width) {
  static constexpr u32 kUnits = 35;
  const auto fill = [width](Array<Line<T>> out, Array<Line<T>> copied) {
    const Shared<Line<T>> tile(kUnits, width);
    const Val<u32> line = unit_pos() / width;
    const Val<u32> lane = unit_pos() % width;
    out[line][lane] += cast<T>(unit_pos());
    out[line][lane + width] = 99;  // There is no such lane.
    tile[line][lane] = cast<T>(unit_pos() * 2);
    sync_cube();
    if_(unit_pos() < kUnits / width, [&] { copied[unit_pos()] = tile[unit_pos()]; });
  };
  const u32 size = kUnits / width * width;
  const Buffer<T> whole = client().upload(std::vector<T>(size + 2, 1));
  const Buffer<T> copied = client().zeros<T>(size);
  test_kernel(fill).launch({CubeCount{1}, CubeDim{kUnits}}, lines(whole.slice(1, size + 1), width),
                           lines(copied, width));
  std::vector<T> sums(size + 2, 1);
  std::vector<T> doubles;
  for (u32 i = 0; i < size; ++i) {
    sums[i + 1] = static_cast<T>(i + 1);
    doubles.push_back(static_cast<T>(2 * i));
  }
  EXPECT_EQ(client().download(whole), sums);
  EXPECT_EQ(client().download(copied), doubles);
}

TEST(Lines, AStoreToOneLaneWritesThatLaneAlone) {
  check_units_write_their_own_lanes<u32>(4);
  check_units_write_their_own_lanes<u8>(3);
  check_units_write_their_own_lanes<f16>(8);
}

TEST(HostNumbers, WrapOnlyWhereSignsMakeNoDifference) {
  check_units(kRaggedGrid, [](const Probe& probe) {
    const Val<u32> x = probe.opaque(1003);
    probe.expect("and", x & ~3, 1000);
    probe.expect("add", x + -4, 999);
    probe.expect("shift", -1 << (x - 973), 3U << 30);
    probe.expect("hash", cast<u32>(cast<i32>(x) * 0x9e3779b9), 1003U * 0x9e3779b9);
    probe.expect("largest", cast<u32>(cast<f32>(min(cast<f16>(x * 1000), 65519))), 65504);
    probe.expect("rounded", cast<u32>(cast<f32>(x) / UINT32_MAX * 0x1p32), 1003);
  });
}

TEST(Switch, TakesOneCase) {
  check_units(kMixedGrids, [](const Probe& probe) {
    Var<i32> selector = cast<i32>(absolute_pos() % 7) - 2;
    Var<u32> result = 0;
    switch_(selector)
        .case_(-2, [&] { selector = 3; })
        .case_({0, 1, 4}, [&] { result += 10; })
        .case_(3, [&] { switch_(unit_pos() % 2).case_(1, [&] { result += 200; }); })
        .default_([&] { result += 3000; });
    probe.expect("result", result, [](const Unit& unit) {
      return std::array<u32, 7>{0, 3000, 10, 10, 3000, unit.unit.linear % 2 * 200, 10}.at(unit.absolute.linear % 7);
    });

    Var<u32> trips = 0;
    for (const Val<u32> i : range(probe.opaque(6))) {
      switch_(i).case_(1, [] { sync_cube(); }).case_(4, [] { break_if(true); }).default_([&] { ++trips; });
    }
    probe.expect("trips", trips, 3);
  });
}

TEST(Unroll, ChangesNoResult) {
  check_units(kRaggedGrid, [](const Probe& probe) {
    const auto check = [&](const char* name, const auto& loop, u32 (*end)(const Unit&)) {
      Var<u32> hash = 0;
      for (const Val<u32> i : loop) {
        continue_if(i == absolute_pos() % 5);
        hash = hash * 31 + i;
      }
      probe.expect(name, hash, [=](const Unit& unit) {
        u32 expected = 0;
        for (u32 i = 0; i < end(unit); ++i) expected = i == unit.absolute.linear % 5 ? expected : (expected * 31) + i;
        return expected;
      });
    };
    check("by 3, divergent", range(unit_pos()).unroll(3), [](const Unit& unit) { return unit.unit.linear; });
    check("by 4, uniform", range(probe.opaque(10)).unroll(4), [](const Unit&) { return 10U; });
    check("fully, unknown", range(probe.opaque(5)).unroll(), [](const Unit&) { return 5U; });
    check("never", range(3).unroll(1), [](const Unit&) { return 3U; });
    Var<u32> sum = 0;
    for (const Val<u32> i : range(2, 122, 3).unroll()) sum += probe.opaque(1) * i;
    probe.expect("fully", sum, 40 * (2 + 119) / 2);
  });
}

TEST(Tables, ReadAsArraysDo) {
  check_units(kRaggedGrid, [](const Probe& probe) {
    std::vector<i16> squares(300);
    for (int i = 0; i < 300; ++i) squares[i] = static_cast<i16>(-i * i);
    const ConstantTable table(squares);
    const Val<i32> index = cast<i32>(absolute_pos() * 3) - 4;
    probe.expect<i16>("i16", table[index], [=](const Unit& unit) {
      const u32 at = (unit.absolute.linear * 3) - 4;
      return at < 300 ? squares[at] : 0;
    });
    probe.expect<i16>("constant", table[7] + table[300], [](const Unit&) { return -49; });
    probe.expect("length", table.len(), 300);
    const ConstantTable<bool> flags{true, false, true};
    probe.expect<bool>("bool", flags[unit_pos() % 4],
                       [](const Unit& unit) -> Wide { return unit.unit.linear % 2 == 0; });
    const ConstantTable<f16> halves{1, -2048};
    probe.expect<f16>("f16", halves[unit_pos() % 2],
                      [](const Unit& unit) { return unit.unit.linear % 2 == 0 ? 1 : -2048; });
    const std::array specials{-0.0, -HUGE_VAL, 0x1p-1070, 0.1};
    if (has_f64()) {
      probe.expect("f64", bitcast<u64>(ConstantTable(specials)[unit_pos() % 4]),
                   [=](const Unit& unit) { return std::bit_cast<u64>(specials.at(unit.unit.linear % 4)); });
    }
    const std::array singles{-0.F, -HUGE_VALF, 0x1p-140F, 0.1F};
    probe.expect("f32", bitcast<u32>(ConstantTable(singles)[unit_pos() % 4]),
                 [=](const Unit& unit) { return std::bit_cast<u32>(singles.at(unit.unit.linear % 4)); });
    if_(flags[probe.opaque(2)], [] { sync_cube(); });
  });
}

struct Point {
  Val<i32> x;
  Val<i32> y;
};

struct Walker {
  Point at;
  Val<u32> steps;
  Val<Line<u32>> marks;
};

TEST(Structs, AreValues) {
  check_units(kRaggedGrid, [](const Probe& probe) {
    Var walker = Walker{{1, 0}, 0U, line_of(0U, 5U)};
    const Var start = walker;
    for (const Val<u32> i : range(unit_pos() % 6)) {
      const Point now = walker->at;
      const Point next =
          if_else(i % 2 == 0, [&] { return Point{now.y + 3, now.x}; }, [&] { return Point{now.x, -now.y}; });
      walker = Walker{next, walker->steps, walker->marks + i};
      walker[&Walker::steps] += 2;
    }
    walker[&Walker::at][&Point::y] *= 10;
    const Walker chosen = select(absolute_pos() == 5, *start, walker);
    probe.expect<i32>("walk",
                      chosen.at.x + chosen.at.y + cast<i32>((chosen.steps * 1000) + (chosen.marks[1] * 100'000)),
                      [](const Unit& unit) {
                        if (unit.absolute.linear == 5) return 500'001;
                        int x = 1;
                        int y = 0;
                        int rest = 500'000;
                        for (int i = 0; i < static_cast<int>(unit.unit.linear % 6); ++i) {
                          std::tie(x, y) = i % 2 == 0 ? std::pair{y + 3, x} : std::pair{x, -y};
                          rest += 2000 + (i * 100'000);
                        }
                        return x + (y * 10) + rest;
                      });
  });
}

template <class T>
void check_divisors() {
  constexpr T kMax = std::numeric_limits<T>::max();
  std::vector<T> numbers{0, 1, 2, 3, 7, 8, 641, kMax, kMax - 1, kMax / 2, kMax / 2 + 1, kMax / 2 + 2};
  while (numbers.size() < 64)
    numbers.push_back(static_cast<T>(scramble(numbers.size())) >> (numbers.size() % (8 * sizeof(T))));
  const auto kernel = test_kernel([](Array<T> out, Array<const T> in, Divisor<T> divisor) {
    const Val<T> x = in[unit_pos()];
    out[unit_pos()] = x / divisor;
    out[64 + unit_pos()] = (line_of(divisor.value(), x) % divisor)[1];
  });
  const Buffer<T> in = client().upload(numbers);
  const Buffer<T> out = client().empty<T>(128);
  for (const T divisor : numbers) {
    kernel.launch({CubeCount{1}, CubeDim{64}}, out, in, divisor);
    const std::vector<T> results = client().download(out);
    for (u32 i = 0; i < 64; ++i) {
      ASSERT_EQ(results[i], divisor == 0 ? numbers[i] : numbers[i] / divisor) << numbers[i] << " / " << divisor;
      ASSERT_EQ(results[64 + i], divisor == 0 ? 0 : numbers[i] % divisor) << numbers[i] << " % " << divisor;
    }
  }
}

TEST(Divisors, AreExact) {
  check_divisors<u32>();
  check_divisors<u64>();
}

TEST(Fences, DoNotWaitForOtherUnits) {
  const auto kernel = test_kernel([](Array<u32> out) {
    for ([[maybe_unused]] const Val<u32> round : range(unit_pos() / 16)) {
      out[unit_pos()] += 1;
      fence_cube();
    }
    out[unit_pos()] += 100;
  });
  const Buffer<u32> out = client().zeros<u32>(96);
  kernel.launch({CubeCount{1}, CubeDim{96}}, out);
  const std::vector<u32> counts = client().download(out);
  for (u32 unit = 0; unit < counts.size(); ++unit) EXPECT_EQ(counts[unit], 100 + (unit / 16));
}

TEST(Zeros, ThatOnlyADriverFindsStillDivideToNan) {
  const auto kernel = test_kernel([](Array<bool> out, Val<u32> index) {
    const Local<f32> never_written(9);
    out[0] = is_nan(never_written[index] / 0.F);
    out[1] = is_nan(bitcast<f32>((index | 1) & ~(index | 1)) / 0.F);
  });
  const Buffer<bool> out = client().zeros<bool>(2);
  kernel.launch({CubeCount{1}, CubeDim{1}}, out, 3);
  EXPECT_EQ(client().download(out), std::vector<bool>(2, true));
}

TEST(Fences, LetTheLastCubeSumWhatTheOthersWrote) {
  constexpr u32 kCubes = 200;
  const auto body = [](Array<u32> total, Array<u32> partial, Array<u32> arrivals) {
    Shared<u32> own(64);
    Shared<u32> count(1);
    if_(unit_pos() == 0, [&] { count[0] = 0; });
    sync_cube();
    own[unit_pos()] = absolute_pos();
    fence_cube();
    return_if(atomic_add(count, 0, 1) != 63);
    fence_cube();
    Var<u32> sum;
    for (const Val<u32> i : range(64)) sum += own[i];
    partial[cube_pos()] = sum;
    fence_device();
    return_if(atomic_add(arrivals, 0, 1) != cube_count() - 1);
    fence_device();
    sum = 0;
    for (const Val<u32> i : range(cube_count())) sum += partial[i];
    total[0] = sum;
  };
  const auto kernel = test_kernel(body);
  for (int round = 0; round < 3; ++round) {
    const Buffer<u32> total = client().zeros<u32>(1);
    kernel.launch({CubeCount{kCubes}, CubeDim{64}}, total, client().zeros<u32>(kCubes), client().zeros<u32>(1));
    EXPECT_THAT(client().download(total), ElementsAre(kCubes * 64 * ((kCubes * 64) - 1) / 2));
  }
}

TEST(Locals, OneMayIndexAnother) {
  check_units(kRaggedGrid, [](const Probe& probe) {
    Local<u32> values(3);
    Local<u32> indices(11);
    indices[unit_pos() % 11] = 2;
    values[unit_pos() % 3] = 7;
    probe.expect("value", values[indices[probe.opaque(5)]],
                 [](const Unit& unit) { return unit.unit.linear % 3 == (unit.unit.linear % 11 == 5 ? 2 : 0) ? 7 : 0; });
  });
}

}  // namespace
}  // namespace kiln::conformance
