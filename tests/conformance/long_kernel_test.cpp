// Kernels that are long enough for the compilers to handle them in another way.
#include <gmock/gmock.h>

#include <deque>
#include <numeric>

#include "tests/conformance/support/device.hpp"
#include "tests/conformance/support/probe.hpp"

namespace kiln::conformance {
namespace {

const std::vector<Grid> kRaggedLongGrid{{CubeCount{2}, CubeDim{37}}};

// The same code runs on traced values and on the host's. `leave` gives whether the host must leave the loop.
template <class Sums, class Value, class Leave>
bool add_to_each(Sums& sums, const Value& term, const Leave& leave) {
  for (u32 index = 0; index < sums.size(); ++index) {
    sums[index] += term + index;
    if (leave(sums[index] % 97 == 0)) return true;
  }
  return false;
}

TEST(LongKernels, ALoopMayHaveManyVariablesAndManyExits) {
  constexpr u32 kSums = 24;
  check_units(kRaggedLongGrid, [](const Probe& probe) {
    std::deque<Var<u32>> sums(kSums);
    for (const Val<u32> trip : range(probe.opaque(4))) {
      add_to_each(sums, probe.noise(absolute_pos()) + trip, [](const Val<bool>& is_done) {
        break_if(is_done);
        return false;
      });
    }
    Var<u32> all = 0;
    for (const Var<u32>& sum : sums) all = (all * 3) + sum;
    probe.expect("sums", Val<u32>(all), [](const Unit& unit) {
      std::vector<u32> own(kSums);
      for (u32 trip = 0; trip < 4 && !add_to_each(own, noise(unit.absolute.linear) + trip, std::identity{});) ++trip;
      return std::accumulate(own.begin(), own.end(), 0U, [](u32 before, u32 sum) { return (before * 3) + sum; });
    });
  });
}

TEST(LongKernels, SuchALoopMayStillDecideWhoReachesABarrier) {
  check_units(kRaggedLongGrid, [](const Probe& probe) {
    std::deque<Var<u32>> counts(12);
    for ([[maybe_unused]] const Val<u32> trip : range(probe.opaque(9))) {
      for (Var<u32>& count : counts) {
        break_if(count == 3);
        count += 1;
      }
      sync_cube();
    }
    probe.expect("last", Val<u32>(counts.back()), 3);
  });
}

// Values, variables and an unfinished loop all last from the start of the kernel to its end.
TEST(LongKernels, KeepTheirValuesFromStartToEnd) {
  constexpr u32 kSteps = 700;  // The CPU's compiler cuts a function of this size into pieces.
  check_units(kRaggedLongGrid, [](const Probe& probe) {
    const Val<u32> first = probe.noise(absolute_pos());
    Var<u32> state = first;
    for (const Val<u32> trip : range((first % 2) + 1)) {
      for (u32 step = 0; step < kSteps; ++step) {
        state = select(state % 3 == 0, state + (unit_pos() * step), state ^ (first >> (step % 32)));
        if (step % 10 == 0) if_(state % 2 == 0, [&] { state += probe.noise(state % 64) + trip; });
        if (step == kSteps / 2) while_([&] { return state % 8 != 0; }, [&] { state += 1; });
      }
    }
    probe.expect("state", state + first, [](const Unit& unit) {
      const u32 start = noise(unit.absolute.linear);
      u32 own = start;
      for (u32 trip = 0; trip <= start % 2; ++trip) {
        for (u32 step = 0; step < kSteps; ++step) {
          own = own % 3 == 0 ? own + (unit.unit.linear * step) : own ^ (start >> (step % 32));
          if (step % 10 == 0 && own % 2 == 0) own += noise(own % 64) + trip;
          if (step == kSteps / 2) own = (own + 7) / 8 * 8;
        }
      }
      return own + start;
    });
  });
}

TEST(LongKernels, ALongLocalArrayIsZeroEachTimeThatItIsDeclared) {
  constexpr u32 kLength = 331;
  check_units(kRaggedLongGrid, [](const Probe& probe) {
    Var<u32> sum = 0;
    for ([[maybe_unused]] const Val<u32> trip : range(probe.opaque(3))) {
      const Local<u32> counts(kLength);
      for (const Val<u32> i : range(probe.opaque(kLength))) counts[i] += i;
      for (const Val<u32> i : range(probe.opaque(kLength))) sum += counts[i];
    }
    probe.expect("sum", Val<u32>(sum), [](const Unit&) { return 3 * kLength * (kLength - 1) / 2; });
  });
}

}  // namespace
}  // namespace kiln::conformance
