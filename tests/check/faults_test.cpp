// What the `check` device finds besides races: stray accesses, unwritten memory, and kernels that use host state.
#include "tests/check/launch.hpp"

namespace kiln {
namespace {

TEST(Bounds, AWriteNamesItsLineUnitArrayAndIndex) {
  constexpr int kLine = __LINE__;
  const auto kernel = [](Array<u32> out) { out[(cube_pos() * 100) + unit_pos()] = 1; };
  EXPECT_THAT(
      verdict({3}, {100}, kernel),
      AllOf(names_line(kLine + 1), HasSubstr("kernel \"k\": a write out of bounds: unit 56 of cube (2, 0, 0) "
                                             "writes index 256 of the buffer of argument 1, whose length is 256")));
}

TEST(Bounds, AUnitsOwnElementMayLiePastTheEnd) {
  EXPECT_EQ(verdict({3}, {100}, [](Array<u32> a) { a[absolute_pos()] += 1; }), kSound);
  EXPECT_EQ(verdict({3}, {10, 10}, [](Array<u32> a) { atomic_add(a, absolute_pos<u64>(), 1); }), kSound);
  EXPECT_EQ(verdict({3}, {100}, [](Array<u32> a) { a[cast<i32>(absolute_pos_x())] = 1; }), kSound);
  EXPECT_EQ(verdict({1}, {100}, [](Array<u32> a) { a.slice(2, 10)[cast<i32>(absolute_pos())] = 1; }), kSound);

  const auto stray = HasSubstr("a write out of bounds");
  EXPECT_THAT(verdict({1}, {256}, [](Array<u32> a) { a[absolute_pos() + 1] = 1; }), stray);
  EXPECT_THAT(verdict({1}, {300}, [](Array<u32> a) { a[unit_pos()] = 1; }), stray);
  EXPECT_THAT(verdict({2}, {8}, [](Array<u32>) { Shared<u32>(8)[absolute_pos()] = 1; }), stray);
  EXPECT_THAT(verdict({3}, {100}, [](Array<u32> a) { a[absolute_pos()] = 1; }, {.bounds = Bounds::unchecked}), stray);
}

TEST(Bounds, EveryKindOfArrayIsChecked) {
  const auto stray = HasSubstr("a write out of bounds");
  EXPECT_THAT(verdict({1}, {1}, [](Array<u32> a) { atomic_add(a, -1, 1); }), AllOf(stray, HasSubstr("index -1")));
  EXPECT_THAT(verdict({1}, {9}, [](Array<u32>) { Shared<u32>(8)[unit_pos()] = 1; }),
              AllOf(stray, HasSubstr("the shared array from")));
  EXPECT_THAT(verdict({1}, {1}, [](Array<u32>) { Local<u32>(4)[4] = 1; }),
              AllOf(stray, HasSubstr("the local array from")));
  for (const Bounds bounds : {Bounds::checked, Bounds::unchecked}) {
    EXPECT_THAT(verdict({1}, {9}, [](Array<u32> a) { a.slice(2, 10)[unit_pos()] = 1; }, {.bounds = bounds}),
                AllOf(stray, HasSubstr("slice")));
  }
}

TEST(Bounds, AReadIsReportedOnRequestOrIfUnchecked) {
  const auto kernel = [](Array<u32> a) { a[0] = a[300]; };
  EXPECT_EQ(verdict({1}, {1}, kernel), kSound);
  EXPECT_THAT(verdict({1}, {1}, kernel, {.bounds = Bounds::unchecked}), HasSubstr("a read out of bounds"));
  const Client client = Client::open("check", {.check_reads = true});
  EXPECT_THAT(error_of([&] { Kernel{"k", kernel}.launch(client, {1}, {1}, client.zeros<u32>(4)); }),
              HasSubstr("reads index 300"));
  EXPECT_EQ(
      error_of([&] { Kernel{"k", [](Array<u32> a) { a[0] = a[3]; }}.launch(client, {1}, {1}, client.zeros<u32>(4)); }),
      kSound);
}

TEST(Unwritten, AUseNamesTheReadAndItself) {
  constexpr int kLine = __LINE__;
  const auto kernel = [](Array<u32> out) {
    Shared<u32> tile(16);
    if_(unit_pos() < 12 || cube_pos() == 0, [&] { tile[unit_pos()] = 1; });
    sync_cube();
    const Val<u32> twice = tile[15 - unit_pos()] * 2;
    out[absolute_pos()] = twice;
  };
  EXPECT_THAT(verdict({2}, {16}, kernel),
              AllOf(HasSubstr("uninitialised memory: unit 0 of cube (1, 0, 0) reads index 15 of the shared array"),
                    names_line(kLine + 2), names_line(kLine + 5), names_line(kLine + 6)));
}

Val<u32> junk() { return Shared<u32>(1)[0]; }

TEST(Unwritten, ValuesAreFollowedToTheirUse) {
  EXPECT_THAT(verdict({1}, {1}, [](Array<u32> a) { if_(junk() > 3, [&] { a[0] = 1; }); }), HasSubstr("branches on"));
  EXPECT_THAT(verdict({1}, {1}, [](Array<u32> a) { a[junk()] = 1; }), HasSubstr("indexes with"));
  EXPECT_THAT(verdict({1}, {1}, [](Array<u32> a) { atomic_add(a, 0, junk()); }), HasSubstr("to an atomic"));
  EXPECT_THAT(verdict({1}, {4}, [](Array<u32>) { atomic_add(Shared<u32>(1), 0, 1); }),
              HasSubstr("atomically updates index 0"));
  EXPECT_THAT(verdict({1}, {8}, [](Array<u32> a) { a[unit_pos()] = plane_sum(select(unit_pos() == 5, junk(), 1)); }),
              HasSubstr("unit 5 of"));
  EXPECT_THAT(verdict({1}, {1},
                      [](Array<u32> a) {
                        Local<u32> copies(4);
                        for (const Val<u32> i : range(4)) copies[i] = junk();
                        a[0] = copies[a[1]];
                      }),
              HasSubstr("stores the value"));
  EXPECT_THAT(verdict({1}, {1}, [](Array<u32> a) { while_([] { return junk() != 0; }, [&] { a[0] = 1; }); }),
              HasSubstr("branches on"));
}

TEST(Unwritten, AValueThatIsNotUsedIsNoFault) {
  EXPECT_EQ(verdict({1}, {8},
                    [](Array<u32> a) {
                      Shared<u32> half(8);
                      if_(unit_pos() < 4, [&] { half[unit_pos()] = 1; });
                      sync_cube();
                      const Val<u32> maybe = half[unit_pos()];
                      const Val<bool> is_set = (unit_pos() < 4) & (maybe == 1);
                      a[unit_pos()] =
                          select(is_set, maybe, plane_shuffle(maybe, 2)) + cast<u32>(unit_pos() < 4) * maybe;
                    }),
            kSound);
}

TEST(Unwritten, ABufferRemembersWhatLaunchesWrote) {
  const Client client = Client::open("check");
  const Buffer<f32> buffer = client.empty<f32>(8);
  const Kernel copy{"copy", [](Array<f32> to, Array<const f32> from) { to[unit_pos()] = from[unit_pos()]; }};
  const auto read = [&](u32 first, u32 end) {
    return error_of([&] { copy.launch(client, {1}, {end - first}, client.zeros<f32>(8), buffer.slice(first, end)); });
  };
  EXPECT_THAT(read(0, 1), HasSubstr("index 0 of the buffer of argument 2"));
  copy.launch(client, {1}, {3}, buffer.slice(1, 4), client.upload<f32>({1, 2, 3}));
  EXPECT_EQ(read(1, 4), kSound);
  EXPECT_THAT(read(1, 5), HasSubstr("index 3 of"));

  Kernel{"lane", [](Array<Line<f32>> a) { a[1][2] = 1; }}.launch(client, {1}, {1}, lines(buffer, 4));
  EXPECT_EQ(read(6, 7), kSound);
  EXPECT_THAT(read(7, 8), HasSubstr("uninitialised"));
}

TEST(Lanes, UnitsRaceOnlyOnTheSameLane) {
  const Client client = Client::open("check");
  const auto verdict_on_lines = [&](void (*kernel)(Array<Line<u32>>)) {
    return error_of([&] { Kernel{"k", kernel}.launch(client, {1}, {4}, lines(client.zeros<u32>(8), 4)); });
  };
  EXPECT_EQ(verdict_on_lines([](Array<Line<u32>> a) { a[1][unit_pos()] += 1; }), kSound);
  EXPECT_THAT(verdict_on_lines([](Array<Line<u32>> a) { a[1][unit_pos() / 2] = 1; }), HasSubstr("a data race"));
  EXPECT_THAT(verdict_on_lines([](Array<Line<u32>> a) { a[1][unit_pos()] = line_sum(a[1]); }),
              HasSubstr("a data race"));
}

// NOLINTNEXTLINE(*-avoid-non-const-global-variables)
u32 gain = 2;

TEST(HostState, AChangeBetweenLaunchesNamesTheLine) {
  const Client client = Client::open("check");
  const Buffer<u32> data = client.zeros<u32>(1);
  constexpr int kLine = __LINE__;
  const Kernel kernel{"k", [](Array<u32> a) { a[0] += gain; }};
  const auto launch = [&] { return error_of([&] { kernel.launch(client, {1}, {1}, data); }); };
  EXPECT_EQ(launch(), kSound);
  EXPECT_EQ(launch(), kSound);
  ++gain;
  EXPECT_THAT(launch(), AllOf(names_line(kLine + 1), HasSubstr("depends on host state")));
  EXPECT_EQ(client.download(data)[0], 2 * (gain - 1));
  EXPECT_THAT(verdict({1}, {1}, [](Array<u32> a) { a[0] = ++gain; }), HasSubstr("depends on host state"));
}

void ping_pong(Array<u32> out) {
  const std::array tiles{Shared<u32>(1), Shared<u32>(1)};
  tiles[0][0] = 0;
  std::size_t now = 0;
  for ([[maybe_unused]] Val<u32> outer : range(out[0] + 2)) {
    for ([[maybe_unused]] Val<u32> inner : range(out[0] + 3)) {
      tiles[1 - now][0] = tiles[now][0] + 1;
      now = 1 - now;
    }
  }
  out[0] = tiles[now][0];
}

TEST(HostState, ALoopsBodyMayNotChangeIt) {
  const auto in_loop = HasSubstr("the loop's body changes host state");
  EXPECT_THAT(verdict({1}, {1}, ping_pong), in_loop);
  EXPECT_THAT(verdict({1}, {1},
                      [](Array<u32> a) {
                        u32 step = 1;
                        while_([&] { return a[0] < 100; }, [&] { a[0] += std::exchange(step, 2 * step); });
                      }),
              in_loop);
  // The body records the same each time, and only what follows the loop shows the change.
  EXPECT_THAT(verdict({1}, {1},
                      [](Array<u32> a) {
                        u32 trips = 0;
                        for ([[maybe_unused]] Val<u32> i : range(a[1] + 5)) ++trips;
                        a[0] = trips;
                      }),
              HasSubstr("depends on host state"));

  const Client client = Client::open("check");
  EXPECT_THAT(
      error_of([] { (void)KernelBuilder::build("k", {1}, [](KernelBuilder& b) { ping_pong(b.array<u32>()); }); }),
      in_loop);
}

void nest_loops(Array<u32> out, u32 depth) {
  for (Val<u32> i : range(out[1] + 1)) {
    const Local<Line<u32>> own(2);
    const Shared<u32> common(1);
    own[i] = line_of(i, depth);
    common[0] = ConstantTable<u32>{1, 2}[i];
    out[0] += own[0][1] * common[0];
    if (depth > 0) nest_loops(out, depth - 1);
  }
}

// Repeating every loop within every repeat would trace the innermost 2^40 times.
TEST(HostState, ALoopThatDeclaresArraysRunsOnceForEachTrip) {
  const Client client = Client::open("check");
  const Buffer<u32> out = client.zeros<u32>(2);
  Kernel{"k", [](Array<u32> a) { nest_loops(a, 40); }}.launch(client, {1}, {1}, out);
  EXPECT_EQ(client.download(out)[0], 40U * 41 / 2);
}

}  // namespace
}  // namespace kiln
