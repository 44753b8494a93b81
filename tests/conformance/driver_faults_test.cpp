// Kernels that some drivers get wrong unless kiln helps them: deep nesting, long loops, and a few smaller faults.
#include <gmock/gmock.h>

#include <functional>
#include <limits>
#include <numeric>
#include <vector>

#include "tests/conformance/support/device.hpp"

namespace kiln::conformance {
namespace {

// More than lavapipe's 80 levels and WGSL's 127.
constexpr u32 kDepth = 130;
constexpr u32 kFaultUnits = 135;

// Calls `body(out, numbers)` in each unit, where `numbers[i]` is i, and expects `expected(unit)` in `out[unit]`.
void check(const std::function<void(Array<u32>, Array<const u32>)>& body, const std::function<u32(u32)>& expected,
           KernelOptions options = {}) {
  std::vector<u32> numbers(kFaultUnits);
  std::iota(numbers.begin(), numbers.end(), 0);
  const Buffer<u32> out = client().zeros<u32>(kFaultUnits);
  TestKernel(body, options).launch({CubeCount{1}, CubeDim{kFaultUnits}}, out, client().upload(numbers));
  const std::vector<u32> found = client().download(out);
  for (const u32 unit : numbers) ASSERT_EQ(found[unit], expected(unit)) << "in unit " << unit;
}

TEST(Nesting, InElseArms) {
  const auto kernel = [](Array<u32> out, Array<const u32> numbers) {
    const Val<u32> own = numbers[unit_pos()];
    Var<u32> x = 7;
    const std::function<void(u32)> chain = [&](u32 arm) {
      if (arm < kDepth) if_(own == arm, [&] { x = (own * arm) + 1; }).else_([&] { chain(arm + 1); });
    };
    chain(0);
    out[unit_pos()] = x;
  };
  check(kernel, [](u32 unit) { return unit < kDepth ? (unit * unit) + 1 : 7; });
}

TEST(Nesting, InThenArmsWithWorkAfterEach) {
  const auto kernel = [](Array<u32> out, Array<const u32> numbers) {
    const Val<u32> own = numbers[unit_pos()];
    Var<u32> x = 0;
    const std::function<void(u32)> nest = [&](u32 level) {
      if_(own != level, [&] {
        if (level + 1 < kDepth) {
          nest(level + 1);
        } else {
          out[unit_pos()] = 1000;
        }
        x += level;
      });
    };
    nest(0);
    out[unit_pos()] += x;
  };
  check(kernel, [](u32 unit) { return unit < kDepth ? unit * (unit - 1) / 2 : 1000 + (kDepth * (kDepth - 1) / 2); });
}

// The units of the innermost level leave a loop, and the cube meets at a barrier, from far inside the nest.
TEST(Nesting, AroundJumpsAndBarriers) {
  const auto kernel = [](Array<u32> out, Array<const u32> numbers) {
    const Shared<u32> cells(kFaultUnits);
    Var<u32> x = 0;
    const std::function<void(u32, const std::function<void()>&)> nest = [&](u32 levels, const auto& innermost) {
      if (levels == 0) return innermost();
      if_(numbers[1] != levels + 1, [&] { nest(levels - 1, innermost); });
    };
    for (const Val<u32> trip : range(numbers[9])) {
      nest(kDepth, [&] {
        continue_if(trip == 1);
        break_if(trip == unit_pos() % 8);
        x += trip;
      });
    }
    nest(kDepth, [&] {
      cells[unit_pos()] = x;
      sync_cube();
      x = cells[kFaultUnits - 1 - unit_pos()];
    });
    out[unit_pos()] = x;
  };
  check(kernel, [](u32 unit) {
    u32 x = 0;
    for (u32 trip = 0; trip < 9; ++trip) {
      if (trip == 1) continue;
      if (trip == (kFaultUnits - 1 - unit) % 8) break;
      x += trip;
    }
    return x;
  });
}

// A driver that has no such jumps nests all that follows each one.
TEST(Nesting, ByReturnsInARow) {
  const auto kernel = [](Array<u32> out, Array<const u32> numbers) {
    const Val<u32> own = numbers[unit_pos()];
    for (const Val<u32> trip : range(numbers[2])) return_if(own == trip + 5);
    for (u32 step = 0; step < kDepth; ++step) {
      return_if(own == step);
      out[unit_pos()] = step + 1;
    }
  };
  check(kernel, [](u32 unit) { return unit == 5 || unit == 6 ? 0 : std::min(unit, kDepth); });
}

TEST(Nesting, ByContinuesInARow) {
  const auto kernel = [](Array<u32> out, Array<const u32> numbers) {
    const Val<u32> own = numbers[unit_pos()];
    Var<u32> x = 0;
    for (const Val<u32> trip : range(numbers[2])) {
      for (u32 step = 0; step < kDepth; ++step) {
        continue_if(own + trip == step);
        x += 1;
      }
    }
    out[unit_pos()] = x;
  };
  check(kernel, [](u32 unit) { return std::min(unit, kDepth) + std::min(unit + 1, kDepth); });
}

// A driver that unrolls a loop nests each copy inside the exit test of the one before.
TEST(Nesting, ByUnrollingALoopWithABreak) {
  const auto kernel = [](Array<u32> out, Array<const u32> numbers) {
    const Val<u32> own = numbers[unit_pos()];
    Var<u32> x = 0;
    for (const Val<u32> trip : range(kDepth).unroll()) {
      break_if(own == trip);
      x += 2;
    }
    out[unit_pos()] = x;
  };
  check(kernel, [](u32 unit) { return 2 * std::min(unit, kDepth); });
}

TEST(LongLoops, RunAllTheirTrips) {
  constexpr u32 kTrips = 100'000;
  const auto kernel = test_kernel([](Array<u32> out, Val<u32> trips) {
    Var<u32> state = 1;
    for (const Val<u32> trip : range(trips + unit_pos())) {
      continue_if(trip % 4 == 0);
      state = (state * 31) + trip;
    }
    out[unit_pos()] = state;
  });
  const Buffer<u32> out = client().zeros<u32>(2);
  kernel.launch({CubeCount{1}, CubeDim{2}}, out, kTrips + 1);
  u32 state = 1;
  for (u32 trip = 0; trip < kTrips; ++trip) state = trip % 4 == 0 ? state : (state * 31) + trip;
  EXPECT_THAT(client().download(out), testing::ElementsAre(state, (state * 31) + kTrips + 1));
}

// The lanes that a cube leaves spare would never find the marker, and must not use up the trips of the second loop.
TEST(LongLoops, AreNotMadeBySpareLanes) {
  const auto kernel = test_kernel([](Array<u32> data) {
    Var<u32> end = unit_pos();
    while_([&] { return data[end] != 5; }, [&] { end += 1; });
    Var<u32> sum = 0;
    for (const Val<u32> i : range(end)) sum += data[i];
    data[4] = sum;
  });
  const Buffer<u32> data = client().upload<u32>({1, 2, 4, 5, 0});
  kernel.launch({CubeCount{1}, CubeDim{1}}, data);
  EXPECT_EQ(client().download(data)[4], 7);
}

// Without a guard, the load's own result is what leaves the loop.
TEST(Loops, KeepWhatAUnitLastLoadedWhileOthersGoOn) {
  const auto kernel = [](Array<u32> out, Array<const u32> numbers) {
    Var<u32> i = unit_pos() / 2;
    Var<u32> last = 0;
    while_([&] { return (last = numbers[i]) % 5 != 4; }, [&] { i += 1; });
    out[unit_pos()] = last;
  };
  check(kernel, [](u32 unit) { return (unit / 2 / 5 * 5) + 4; }, {.bounds = Bounds::unchecked});
}

// A driver may run a short arm, or the rest of a loop's last trip, though no unit is active there.
TEST(Loads, ThatNoUnitMakesTouchNoMemory) {
  const auto body = [](Array<u32> out, Array<const u32> numbers, Val<u32> far) {
    Var<u32> x = 1;
    if_(unit_pos() > numbers[0], [&] { x = numbers[far]; });
    for (const Val<u32> trip : range(numbers[1])) x += numbers[trip * far];
    out[unit_pos()] = x;
  };
  for (const u32 units : {1, 8}) {
    const Buffer<u32> out = client().zeros<u32>(units);
    test_kernel(body, {.bounds = Bounds::unchecked})
        .launch({CubeCount{1}, CubeDim{units}}, out, client().upload<u32>({100, 1}), 400'000'000);
    EXPECT_THAT(client().download(out), testing::Each(101));
  }
}

// A compiler may compute such a value again after the barrier.
TEST(Barriers, AreCrossedByANegatedFloatOfThePosition) {
  const auto kernel = [](Array<u32> out, Array<const u32> numbers) {
    const Val<f32> own = cast<f32>(unit_pos());
    const Val<f32> negated = select(unit_pos() < numbers.len() - 5, -own, 2);
    const Val<f32> by_bits = select(unit_pos() < 3, 2, -bitcast<f32>(unit_pos() + 0x4B000000));
    sync_cube();
    out[unit_pos()] = cast<u32>(negated * negated) + cast<u32>(by_bits + 0x1p24F);
  };
  check(kernel,
        [](u32 unit) { return (unit < kFaultUnits - 5 ? unit * unit : 4) + (unit < 3 ? 0x1000002 : 0x800000 - unit); });
}

// tests/vulkan has the sweep of all widths, comparisons and constants, for the driver that needs it.
TEST(Integers, KeepTheirSignWhenWidenedAndCompared) {
  constexpr i32 kLeast = std::numeric_limits<i32>::min();
  const auto kernel = test_kernel([](Array<i32> data) {
    const Val<i32> narrow = data[unit_pos()];
    const Val<i64> wide = cast<i64>(narrow);
    data[unit_pos()] = cast<i32>(wide <= 5) + (10 * cast<i32>(wide < -3)) + (100 * abs(abs(narrow) >> 30));
  });
  const Buffer<i32> data = client().upload<i32>({1, 6, -4, kLeast});
  kernel.launch({CubeCount{1}, CubeDim{4}}, data);
  EXPECT_THAT(client().download(data), testing::ElementsAre(1, 0, 11, 211));
}

}  // namespace
}  // namespace kiln::conformance
