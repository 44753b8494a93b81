// Branches, loops and jumps that units take differently.
#include <gtest/gtest.h>

#include <limits>

#include "tests/conformance/support/device.hpp"
#include "tests/conformance/support/probe.hpp"

namespace kiln::conformance {
namespace {

using U = const Unit&;

u32 loaded(U u) { return noise(u.absolute.linear); }

TEST(Branches, NestedAndWithValues) {
  check_units(kMixedGrids, [](const Probe& p) {
    const Val<u32> x = p.noise(absolute_pos());
    Var<u32> v = 1;
    if_(x % 2 == 0, [&] {
      if_(x % 3 == 0, [&] { v = 2; });
      p.expect("then", v, [](U u) { return only_if(loaded(u) % 2 == 0, loaded(u) % 3 == 0 ? 2 : 1); });
    }).else_([&] {
      if_(p.opaque(1) == 1, [&] { v = p.opaque(3); }).else_([&] { v = 4; });
      p.expect("a uniform value in else", v, [](U u) { return only_if(loaded(u) % 2 == 1, 3); });
    });
    p.expect("joined", v, [](U u) { return loaded(u) % 2 == 1 ? 3 : loaded(u) % 3 == 0 ? 2 : 1; });

    const Val<u32> chosen = if_else(x % 5 < 2, [&] { return p.opaque(7); }, [&] { return p.opaque(9); });
    p.expect("if_else of uniform values", p.noise(chosen), [](U u) { return noise(loaded(u) % 5 < 2 ? 7 : 9); });
    const Val<u32> i = unit_pos();
    const Val<u32> mixed = if_else(i < 5, [&] { return i + 1; }, [&] { return i + 100; });
    p.expect("if_else of consecutive values", p.noise(mixed),
             [](U u) { return noise(u.unit.linear + (u.unit.linear < 5 ? 1 : 100)); });
    p.expect("select of host numbers", select(x % 2 == 0, -1.F, 2.F), [](U u) { return loaded(u) % 2 == 0 ? -1 : 2; });
  });
}

// A vectoriser may turn a comparison of positions into a bound on its loop over planes.
TEST(Branches, OnPositions) {
  check_units(kMixedGrids, [](const Probe& p) {
    const auto both = [&](const char* name, auto test) {
      Var<u32> taken = 0;
      if_(test(unit_pos(), absolute_pos(), p.opaque(21)), [&] { taken = p.noise(unit_pos()); });
      p.expect(name, taken,
               [=](U u) { return test(u.unit.linear, u.absolute.linear, 21U) ? noise(u.unit.linear) : 0; });
    };
    both("unit < n", [](auto unit, auto, auto n) { return unit < n; });
    both("unit <= n", [](auto unit, auto, auto n) { return unit <= n; });
    both("unit > n", [](auto unit, auto, auto n) { return unit > n; });
    both("unit == n", [](auto unit, auto, auto n) { return unit == n; });
    both("unit != 0", [](auto unit, auto, auto) { return unit != 0; });
    both("no unit", [](auto unit, auto, auto n) { return unit < n - 21; });
    both("unit <= the largest u32", [](auto unit, auto, auto n) { return unit <= 20 - n; });
    both("unit - 3 < n, which wraps", [](auto unit, auto, auto n) { return unit - 3 < n; });
    both("unit - 3 < n, signed", [](auto unit, auto, auto n) { return as<i32>(unit - 3) < as<i32>(n); });
    both("through 2^31", [](auto unit, auto, auto n) { return as<i32>(unit + 0x7fff'fffa) < as<i32>(n); });
    both("n - unit < 9", [](auto unit, auto, auto n) { return n - unit < 9; });
    both("unit << 30 < n", [](auto unit, auto, auto n) { return unit << 30 < n; });
    both("u8(pos * 9) < n", [](auto, auto pos, auto n) { return as<u32>(as<u8>(pos * 9)) < n; });
    both("pos < 3 * n", [](auto, auto pos, auto n) { return pos < 3 * n; });
  });
}

TEST(Branches, InactiveUnitsDoNotTrap) {
  constexpr i32 kMin = std::numeric_limits<i32>::min();
  check_units(kMixedGrids, [](const Probe& p) {
    const Val<i32> d = cast<i32>(unit_pos() % 4) - 1;
    const auto divisor = [](U u) { return static_cast<i32>(u.unit.linear % 4) - 1; };
    const Val<i32> lowest = cast<i32>(p.opaque(0x8000'0000));
    if_(d > 0, [&] {
      p.expect("MIN / d", lowest / d, [=](U u) { return divisor(u) > 0 ? kMin / divisor(u) : kNotReached; });
      p.expect("MIN % d", cast<i64>(lowest) % cast<i64>(d), [=](U u) { return only_if(divisor(u) > 0, 0); });
    });
    if_(p.noise(unit_pos()) == 0, [&] {  // No unit comes here, though what is uniform may be computed.
      p.expect("a uniform division by zero", 5 / p.opaque(0), kNotReached);
      p.expect("a uniform MIN / -1", cast<u32>(lowest / cast<i32>(p.opaque(~0U))), kNotReached);
      p.expect("a uniform load far away", p.noise(p.opaque(0x7000'0000)), kNotReached);
      while_([&] { return p.opaque(1) == 1; }, [&] { p.expect("an endless uniform loop", 1, kNotReached); });
    });
  });
}

TEST(Branches, AndAndOrShortCircuit) {
  check_units(kMixedGrids, [](const Probe& p) {
    const Val<u32> x = p.noise(absolute_pos());
    Var<u32> calls = 0;
    const auto bit = [&](u32 mask) -> Val<bool> {
      calls = calls * 16 + mask;
      return (x & mask) != 0;
    };
    const auto plain = [](U u) {
      u32 order = 0;
      const auto has = [&](u32 mask) {
        order = order * 16 + mask;
        return (loaded(u) & mask) != 0;
      };
      const bool result = (has(1) && has(2)) || !(has(4) || has(8)) || has(3);
      return std::pair{result, order};
    };
    const Val<bool> result = (bit(1) && bit(2)) || !(bit(4) || bit(8)) || bit(3);
    p.expect("the result", result, [=](U u) { return plain(u).first; });
    p.expect("the operands evaluated", calls, [=](U u) { return plain(u).second; });
  });
}

// The number of trips, and the last value.
template <class T>
void expect_range(const Probe& p, const char* name, Val<T> begin, Val<T> end, Val<T> step, u32 trips, Wide last) {
  Var<u32> count = 0;
  Var<T> seen = 0;
  for (const Val<T> i : range(begin, end, step)) {
    seen = i;
    count += 1;
    break_if(count > 1000);  // A range that wraps fails instead of hanging.
  }
  p.expect(std::string("trips of ") + name, count, trips);
  p.expect<T>(std::string("last of ") + name, seen, [=](U) { return last; });
}

TEST(Loops, RangesCountEitherWayAndNeverWrap) {
  const auto check = [](Val<u32> (*zero)(const Probe&)) {
    check_units({{CubeCount{1}, CubeDim{5}}}, [=](const Probe& p) {
      const Val<u32> u = zero(p);
      const Val<i32> s = cast<i32>(u);
      expect_range<u32>(p, "an empty range", u + 5, u + 5, 1, 0, 0);
      expect_range<u32>(p, "a backward range", u + 9, u + 5, 1, 0, 0);
      expect_range<u32>(p, "a step that overshoots", u + 1, u + 11, u + 3, 4, 10);
      expect_range<u32>(p, "the top of u32", u + 0xffff'fff0U, u + 0xffff'ffffU, 6, 3, 0xffff'fffc);
      expect_range<u32>(p, "a huge step", u + 1, u + 0xffff'ffffU, u + 0x9000'0000U, 2, 0x9000'0001);
      expect_range<u8>(p, "the top of u8", cast<u8>(u), cast<u8>(u + 255), 100, 3, 200);
      expect_range<i32>(p, "through zero", s - 3, s + 2, 1, 5, 1);
      expect_range<i32>(p, "downwards", s + 5, s - 2, -2, 4, -1);
      expect_range<i32>(p, "downwards by a traced step", s + 5, s - 2, s - 3, 3, -1);
      expect_range<i32>(p, "an empty downward range", s, s + 4, -1, 0, 0);
      expect_range<i8>(p, "all of i8", cast<i8>(s - 128), cast<i8>(s + 127), 100, 3, 72);
      expect_range<i8>(p, "the bottom of i8", cast<i8>(s + 127), cast<i8>(s - 128), -100, 3, -73);
      expect_range<u64>(p, "beyond 2^32", cast<u64>(u), cast<u64>(u + 5) << 32, u64{1} << 33, 3, Wide{1} << 34);
    });
  };
  check([](const Probe&) -> Val<u32> { return 0; });
  check([](const Probe& p) { return p.opaque(0); });
  check([](const Probe& p) { return p.noise(unit_pos() + 1000); });
}

// The optimiser turns this into a `for`, whose results must still be the variables' last values, by either exit.
TEST(Loops, CountersKeptByHandKeepTheirLastValues) {
  check_units(kMixedGrids, [](const Probe& p) {
    const Val<u32> stop = p.noise(absolute_pos()) % 16;
    const Val<u8> end = cast<u8>(p.opaque(253));
    const Val<u32> third = p.opaque(4);
    Var<u8> counter = 250;
    Var<u32> sum = 0;
    Var<u32> reason = 1;
    while_([&] { return counter < end; }, [&] { counter += 100, sum += 1; });
    Var<u32> index = 1;
    while_([&] { return index < third * 3; },
           [&] {
             if_(index == stop, [&] { reason = 2; });
             break_if(index == stop);
             index += 3;
           });
    const auto stops = [](U u) { return loaded(u) % 16 % 3 == 1 && loaded(u) % 16 < 12; };
    p.expect("the index", index, [=](U u) { return stops(u) ? loaded(u) % 16 : 13; });
    p.expect("the reason", reason, [=](U u) { return stops(u) ? 2 : 1; });
    // Unlike a range's, this counter wraps: 250 + 41 * 100 is the first sum that ends in 254.
    p.expect("a counter that wraps", cast<u32>(counter) * 1000 + sum, [](U) { return 254'041; });
  });
}

TEST(Loops, ValuesLeaveAtDifferentTrips) {
  check_units(kMixedGrids, [](const Probe& p) {
    const Val<u32> trips = p.noise(absolute_pos()) % 7;
    Var<u32> counter = 0;  // The same in all units that are still looping.
    Var<u32> position = unit_pos();
    Var<u32> a = 1;
    Var<u32> b = 2;
    Var<bool> odd = false;
    Var<f64> power = 1.0;
    while_([&] { return counter < trips; },
           [&] {
             counter += 1;
             position += 3;
             const Val<u32> old_a = a;
             a = b;
             b = old_a;
             odd = !odd;
             power *= 2.0;
           });
    p.expect("a counter", counter, [](U u) { return loaded(u) % 7; });
    p.expect("a load at the counter", p.noise(counter), [](U u) { return noise(loaded(u) % 7); });
    p.expect("a load at a position", p.noise(position), [](U u) { return noise(u.unit.linear + loaded(u) % 7 * 3); });
    p.expect("swapped variables", a * 10 + b, [](U u) { return loaded(u) % 7 % 2 == 0 ? 12 : 21; });
    p.expect<bool>("a bool", odd, [](U u) { return loaded(u) % 7 % 2; });
    if (has_f64()) p.expect<f64>("an f64", power, [](U u) { return 1 << (loaded(u) % 7); });

    Var<u32> found = 99;
    for (const Val<u32> i : range(p.opaque(9))) {
      found = i;
      break_if(i == trips);
    }
    p.expect("the index at a break", found, [](U u) { return loaded(u) % 7; });

    Var<u32> tests = 0;
    const auto counted_test = [&] {
      tests += 1;
      return tests <= trips;
    };
    while_(counted_test, [] {});
    p.expect("effects of the condition", tests, [](U u) { return loaded(u) % 7 + 1; });

    Var<u32> end = trips;
    Var<u32> done = 0;
    for ([[maybe_unused]] const Val<u32> i : range(end)) {
      end = 0;
      done += 1;
    }
    p.expect("a range reads its end once", done, [](U u) { return loaded(u) % 7; });
  });
}

// The log of a unit's way through nested loops, and whether it returned from within them.
std::pair<u32, bool> plain_nested_jumps(u32 x) {
  u32 log = 0;
  for (u32 i = 0; i < 5; ++i) {
    if ((x >> i) % 4 == 0) continue;
    for (u32 j = i; j < x % 8; ++j) {
      if ((x >> j) % 2 == 0) {
        if ((x + i) % 5 == 0) break;
        log = log * 3 + 1;
        if (j == 3) continue;
      } else if ((x + i * j) % 23 == 0) {
        return {log, true};
      }
      log = log * 5 + j;
    }
    if (log % 7 == 3) break;
    log += i;
  }
  return {log, false};
}

TEST(Loops, NestedBreakContinueAndReturn) {
  check_units(kMixedGrids, [](const Probe& p) {
    const Val<u32> x = p.noise(absolute_pos());
    const auto log_if = [](bool returned) {
      return [=](U u) {
        const auto [log, did_return] = plain_nested_jumps(loaded(u));
        return only_if(did_return == returned, log);
      };
    };
    Var<u32> log = 0;
    for (const Val<u32> i : range(5)) {
      continue_if((x >> i) % 4 == 0);
      for (const Val<u32> j : range(i, x % 8)) {
        if_((x >> j) % 2 == 0, [&] {
          break_if((x + i) % 5 == 0);
          log = log * 3 + 1;
          continue_if(j == 3);
        }).else_([&] {
          if_((x + i * j) % 23 == 0, [&] {
            p.expect("the log at the return", log, log_if(true));
            return_if(true);
          });
        });
        log = log * 5 + j;
      }
      break_if(log % 7 == 3);
      log += i;
    }
    p.expect("the log at the end", log, log_if(false));
  });
}

TEST(Loops, UniformJumpsUnderDivergentBranches) {
  check_units(kMixedGrids, [](const Probe& p) {
    const Val<bool> even = p.noise(absolute_pos()) % 2 == 0;
    Var<u32> total = 0;
    for (const Val<u32> i : range(p.opaque(6))) {
      if_(even, [&] { break_if(i == 4); }).else_([&] { continue_if(i % 2 == 0); });
      total += 1 << i;
    }
    p.expect("the trips that ended", total, [](U u) { return loaded(u) % 2 == 0 ? 0b001111 : 0b101010; });
    if_(even, [&] { return_if(p.opaque(1) == 1); });
    p.expect("after a return", 1, [](U u) { return only_if(loaded(u) % 2 == 1, 1); });
    if_(!even, [&] { return_if(true); }).else_([&] { return_if(true); });
    p.expect("after both branches return", 1, kNotReached);
  });
}

TEST(Variables, StartAfreshInEachTrip) {
  check_units(kMixedGrids, [](const Probe& p) {
    const Val<u32> x = p.noise(absolute_pos());
    Var<u32> total = 0;
    for (const Val<u32> i : range(p.opaque(3))) {
      Var<u32> zeroed;
      Var<u32> initialised = 5;
      if_((x >> i) % 2 == 0, [&] {
        zeroed += 1;
        initialised += 10;
      });
      total = total * 100 + zeroed + initialised;
    }
    p.expect("the total", total, [](U u) {
      u32 sum = 0;
      for (u32 i = 0; i < 3; ++i) sum = sum * 100 + ((loaded(u) >> i) % 2 == 0 ? 16 : 5);
      return sum;
    });
  });
}

TEST(Variables, CopiesAreSnapshotsAndEveryAssignmentOperatorWorks) {
  check_units({kMixedGrids.front()}, [](const Probe& p) {
    Var<u32> original = p.noise(absolute_pos());
    Var<u32> copy = original;
    const Val<u32> value = original;
    const auto update = [](auto& v) {
      v += 7;
      v *= 5;
      v -= 3;
      v ^= 0x5a5a;
      v /= 3;
      v <<= 2;
      v |= 1;
      v %= 100'003;
      v >>= 1;
      v &= 0xfffd;
      ++v;
      v++;
      --v;
    };
    update(original);
    p.expect("the original", original, [=](U u) {
      u32 v = loaded(u);
      update(v);
      return v;
    });
    p.expect("a Var copied from it", copy, loaded);
    p.expect("a Val copied from it", value, loaded);
  });
}

TEST(Locals, AreZeroedInEachTripAndIndexedDynamically) {
  for (const u32 length : {4U, 50U}) {  // One that fits in registers, and one that does not.
    check_units(kMixedGrids, [=](const Probe& p) {
      const Val<u32> x = p.noise(absolute_pos());
      Local<u32> kept(length);
      Var<u32> total = 0;
      for (const Val<u32> trip : range(x % 4 + 1)) {
        Local<u32> fresh(length);
        fresh[(x + trip) % length] += trip + 1;
        fresh[trip] += 100;
        kept[x % length] += 1;
        for (const Val<u32> i : range(length)) total += fresh[i];
        Local<u32> constant_indices(2);
        constant_indices[1] += trip;
        constant_indices[2] = 1000;
        total += constant_indices[0] + constant_indices[1] - trip + constant_indices[2];
      }
      p.expect("the sum of fresh arrays", total, [](U u) {
        const u32 trips = loaded(u) % 4 + 1;
        return trips * (trips + 1) / 2 + 100 * trips;
      });
      p.expect("an array kept across trips", kept[x % length], [](U u) { return loaded(u) % 4 + 1; });
      p.expect("its neighbour", kept[(x + 1) % length], 0);
      p.expect("its length", kept.len(), length);
    });
  }
}

}  // namespace
}  // namespace kiln::conformance
