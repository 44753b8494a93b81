// Data races on the `check` device, and the orders that rule them out.
#include <random>

#include "tests/check/launch.hpp"

namespace kiln {
namespace {

TEST(Races, AMissingBarrierNamesBothAccesses) {
  constexpr int kLine = __LINE__;
  const auto kernel = [](Array<u32> out) {
    Shared<u32> tile(16);
    tile[unit_pos()] = unit_pos();
    out[absolute_pos()] = tile[15 - unit_pos()];
  };
  EXPECT_THAT(verdict({1}, {16}, kernel),
              AllOf(HasSubstr("kernel \"k\": a data race on index 15 of the shared array"), names_line(kLine + 2),
                    names_line(kLine + 3), names_line(kLine + 4), HasSubstr("unit 15 of cube (0, 0, 0) writes"),
                    HasSubstr("unit 0 of cube (0, 0, 0) reads")));
}

TEST(Races, AreFoundWhicheverUnitRunsFirst) {
  const auto race = HasSubstr("a data race");
  EXPECT_THAT(verdict({1}, {16}, [](Array<u32> a) { a[unit_pos()] = a[unit_pos() + 1]; }), race);
  EXPECT_THAT(verdict({1}, {16}, [](Array<u32> a) { a[unit_pos() + 1] = a[unit_pos()]; }), race);
  EXPECT_THAT(verdict({1}, {2}, [](Array<u32> a) { a[0] = 1; }), race);
  EXPECT_THAT(
      verdict({1}, {2},
              [](Array<u32> a) { if_(unit_pos() == 0, [&] { a[0] = 1; }).else_([&] { atomic_add(a, 0, 1); }); }),
      race);
  EXPECT_THAT(
      verdict({1}, {2},
              [](Array<u32> a) { if_(unit_pos() == 0, [&] { atomic_add(a, 0, 1); }).else_([&] { a[1] = a[0]; }); }),
      race);
}

TEST(Races, NoBarrierOrdersCubes) {
  const auto kernel = [](Array<u32> a) {
    const Val<u32> seen = a[cube_pos() ^ 3];
    sync_cube();
    a[cube_pos()] = seen;
  };
  EXPECT_THAT(verdict({2, 2}, {1}, kernel),
              AllOf(HasSubstr("the buffer of argument 1"), HasSubstr("cube (0, 1, 0)"), HasSubstr("cube (1, 0, 0)")));
}

TEST(Races, AreFoundThroughOverlappingBuffersAndInDeadArrays) {
  const Client client = Client::open("check");
  const Buffer<f32> whole = client.zeros<f32>(20);
  const Kernel copy{"copy",
                    [](Array<Line<f32>> to, Array<const Line<f32>> from) { to[unit_pos()] = from[unit_pos()]; }};
  EXPECT_EQ(error_of([&] { copy.launch(client, {1}, {5}, lines(whole, 4), lines(whole, 4)); }), kSound);
  EXPECT_THAT(
      error_of([&] { copy.launch(client, {1}, {4}, lines(whole.slice(1, 17), 4), lines(whole.slice(0, 16), 4)); }),
      AllOf(HasSubstr("argument 1"), HasSubstr("argument 2")));
  EXPECT_THAT(verdict({1}, {2}, [](Array<u32>) { Shared<u32>(1)[0] = unit_pos(); }), HasSubstr("a data race"));
}

TEST(Races, APlanesBarrierOrdersOnlyItsPlane) {
  EXPECT_EQ(verdict({1}, {16},
                    [](Array<u32> a) {
                      a[unit_pos()] = 1;
                      sync_plane();
                      a[100 + unit_pos()] = a[unit_pos() ^ 7];
                    }),
            kSound);
  EXPECT_THAT(verdict({1}, {16},
                      [](Array<u32> a) {
                        a[unit_pos()] = 1;
                        sync_plane();
                        a[100 + unit_pos()] = a[unit_pos() ^ 8];
                      }),
              HasSubstr("a data race"));
  EXPECT_THAT(verdict({1}, {8},
                      [](Array<u32> a) {
                        a[unit_pos()] = 1;
                        a[100 + unit_pos()] = a[plane_shuffle_xor(unit_pos(), 1)];
                      }),
              HasSubstr("a data race"));
}

template <void (*kRelease)(detail::SourceLine), void (*kAcquire)(detail::SourceLine)>
void last_cube_sums(Array<u32> a) {
  Shared<bool> is_last(1);
  a[16 + absolute_pos()] = 1;
  kRelease({});
  sync_cube();
  if_(unit_pos() == 0, [&] {
    is_last[0] = atomic_add(a, 0, 1) == cube_count() - 1;
    kAcquire({});
  });
  sync_cube();
  if_(is_last[0], [&] {
    for (const Val<u32> i : range(unit_pos(), cube_count() * cube_dim(), cube_dim())) atomic_add(a, 1, a[16 + i]);
  });
}

void no_fence(detail::SourceLine /*at*/) {}

TEST(Races, FencesAroundAnAtomicOrderCubes) {
  EXPECT_EQ(verdict({7}, {20}, last_cube_sums<fence_device, fence_device>), kSound);
  EXPECT_THAT(verdict({7}, {20}, last_cube_sums<no_fence, fence_device>), HasSubstr("a data race"));
  EXPECT_THAT(verdict({7}, {20}, last_cube_sums<fence_device, no_fence>), HasSubstr("a data race"));
  EXPECT_THAT(verdict({7}, {20}, last_cube_sums<fence_cube, fence_device>), HasSubstr("a data race"));
  EXPECT_THAT(verdict({7}, {20}, last_cube_sums<fence_device, fence_cube>), HasSubstr("a data race"));
}

TEST(Races, AFenceReleasesOnlyWhatCameBeforeIt) {
  EXPECT_EQ(verdict({1}, {20},
                    [](Array<u32> a) {
                      a[16 + unit_pos()] = 1;
                      fence_cube();
                      if_(atomic_add(a, 0, 1) == 19, [&] {
                        fence_cube();
                        a[1] = a[16] + a[25];
                      });
                    }),
            kSound);
  EXPECT_THAT(verdict({1}, {20},
                      [](Array<u32> a) {
                        fence_cube();
                        a[16 + unit_pos()] = 1;
                        if_(atomic_add(a, 0, 1) == 19, [&] {
                          fence_cube();
                          a[1] = a[16];
                        });
                      }),
              HasSubstr("a data race"));
}

// One access to a[0], after so many of the barriers.
struct Step {
  u32 cube;
  u32 unit;
  u32 kind;  // A read, an atomic or a write.
  u32 barriers;
};

struct Script {
  std::array<Step, 5> steps;
  std::array<bool, 3> syncs_cube;
};

bool races(const Script& script, const Step& a, const Step& b) {
  if (a.kind == b.kind && a.kind != 2) return false;
  if (a.cube != b.cube) return true;
  for (u32 barrier = std::min(a.barriers, b.barriers); barrier < std::max(a.barriers, b.barriers); ++barrier) {
    if (script.syncs_cube.at(barrier) || a.unit / 8 == b.unit / 8) return false;
  }
  return a.unit != b.unit;
}

void follow(Array<u32> a, Comptime<Script> script) {
  for (u32 passed = 0; passed <= script->syncs_cube.size(); ++passed) {
    for (const Step& step : script->steps) {
      if (step.barriers != passed) continue;
      if_(cube_pos() == step.cube && unit_pos() == step.unit, [&] {
        if (step.kind == 0) a[1 + absolute_pos()] = a[0];
        if (step.kind == 1) atomic_add(a, 0, 1);
        if (step.kind == 2) a[0] = 1;
      });
    }
    if (passed < script->syncs_cube.size()) (script->syncs_cube.at(passed) ? sync_cube : sync_plane)({});
  }
}

TEST(Races, AreThoseThatComparingEveryPairFinds) {
  const Client client = Client::open("check", {.plane_dim = 8});
  std::mt19937 random(1);
  const auto below = [&](u32 count) { return static_cast<u32>(random() % count); };
  u32 racy = 0;
  for (int trial = 0; trial < 3000; ++trial) {
    Script script{};
    const u32 shared_kind = below(2);
    for (Step& step : script.steps) step = {below(12) / 11, (below(6) / 4 * 8) + below(2), shared_kind, below(3)};
    script.steps[0].kind = 2 - (below(2) * (1 + shared_kind));
    script.steps[0].barriers = below(4);
    for (bool& syncs_cube : script.syncs_cube) syncs_cube = below(3) == 0;
    const bool expected =
        std::ranges::any_of(script.steps, [&](const Step& step) { return races(script, script.steps[0], step); });
    const std::string said =
        error_of([&] { Kernel{"k", follow}.launch(client, {2}, {16}, client.zeros<u32>(33), script); });
    ASSERT_EQ(said != kSound, expected) << "trial " << trial << ": " << said;
    racy += expected ? 1 : 0;
  }
  EXPECT_GT(racy, 300U);
  EXPECT_LT(racy, 2800U);
}

}  // namespace
}  // namespace kiln
