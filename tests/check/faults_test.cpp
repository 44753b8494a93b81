// Accesses out of bounds, and uses of memory that nobody wrote, on the `check` device.
#include "check/launch.hpp"

namespace kiln {
namespace {

TEST(Bounds, AWriteNamesItsLineUnitArrayAndIndex) {
  constexpr int kLine = __LINE__;
  const auto kernel = [](Array<u32> out) { out[absolute_pos()] = 1; };
  EXPECT_THAT(
      verdict({3}, {100}, kernel),
      AllOf(names_line(kLine + 1), HasSubstr("kernel \"k\": a write out of bounds: unit 56 of cube (2, 0, 0) "
                                             "writes index 256 of the buffer of argument 1, whose length is 256")));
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

}  // namespace
}  // namespace kiln
