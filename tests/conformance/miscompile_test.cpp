// Ordinary kernels that a compiler is known to get wrong unless kiln steers around the fault. A number is that of the
// report in llvm-project's tracker.
#include <gmock/gmock.h>

#include <bit>
#include <cmath>

#include "tests/conformance/support/device.hpp"

namespace kiln::conformance {
namespace {

using testing::ElementsAre;

constexpr u32 kCaseUnits = 64;
constexpr Grid kOneCube{CubeCount{1}, CubeDim{kCaseUnits}};

template <class T, class Rule>
std::vector<T> table(const Rule& rule, u32 size = kCaseUnits) {
  std::vector<T> all;
  for (u32 i = 0; i < size; ++i) all.push_back(static_cast<T>(rule(i)));
  return all;
}

enum class Home : u8 { buffer, shared, local };

template <class T>
void check_swap_under_a_branch(Home home) {
  const auto swap = [home](Array<T> slots, Array<T> hands, Array<const u32> places) {
    const Val<u32> i = absolute_pos();
    const Shared<T> shared(kCaseUnits);
    const Local<T> local(300);
    const Array<T> array = home == Home::buffer ? slots : home == Home::shared ? Array<T>(shared) : Array<T>(local);
    const Val<u32> at = home == Home::local ? Val<u32>(places[0]) : i;
    if (home != Home::buffer) array[at] = slots[i];
    sync_cube();
    Var<T> got = 7;
    if_(hands[i] == 0, [&] {
      got = array[at];
      array[at] = 1;
    });
    sync_cube();
    hands[i] = got;
    if (home != Home::buffer) slots[i] = array[at];
  };
  const Buffer<T> slots = client().upload(table<T>([](u32 i) { return 10 + i; }));
  const Buffer<T> hands = client().upload(table<T>([](u32 i) { return i % 3; }));
  test_kernel(swap).launch(kOneCube, slots, hands, client().upload<u32>({5}));
  EXPECT_EQ(client().download(hands), table<T>([](u32 i) { return i % 3 == 0 ? 10 + i : 7; }));
  EXPECT_EQ(client().download(slots), table<T>([](u32 i) { return i % 3 == 0 ? 1 : 10 + i; }));
}

// 215453
TEST(Miscompiles, ALoadUnderABranchStaysBeforeTheStore) {
  for (const Home home : {Home::buffer, Home::shared, Home::local}) check_swap_under_a_branch<i32>(home);
  check_swap_under_a_branch<u8>(Home::buffer);
}

// 179489
TEST(Miscompiles, ANarrowedStoreOfOneUnitKeepsItsNeighbours) {
  const auto second_unit = [](Array<u8> out, Array<const u32> in) {
    const Val<u8> low = cast<u8>(in[absolute_pos()]);
    if_(unit_pos_plane() == 1, [&] { out[absolute_pos()] = low; });
  };
  const Buffer<u8> out = client().upload(std::vector<u8>(kCaseUnits, 9));
  test_kernel(second_unit).launch(kOneCube, out, client().upload(std::vector<u32>(kCaseUnits, 0x01020304)));
  EXPECT_EQ(client().download(out), table<u8>([](u32 i) { return i % plane_width() == 1 ? 4 : 9; }));
}

// 178888
TEST(Miscompiles, AShuffleSeesTheSelectBeforeIt) {
  const auto neighbour = [](Array<i32> out, Array<const i32> in, Array<const i32> keep) {
    const Val<u32> i = absolute_pos();
    const Val<bool> is_kept = keep[i] > 0;
    out[i] = select(is_kept, plane_shuffle_xor(select(is_kept, in[i], 0), 1), 0);
  };
  const Buffer<i32> out = client().zeros<i32>(kCaseUnits);
  test_kernel(neighbour).launch(kOneCube, out, client().upload(table<i32>([](u32 i) { return 100 + i; })),
                                client().upload(table<i32>([](u32 i) { return i % 3; })));
  EXPECT_EQ(client().download(out), table<i32>([](u32 i) {
              const u32 other = plane_width() > 1 ? i ^ 1 : i;
              return i % 3 != 0 && other % 3 != 0 ? 100 + other : 0;
            }));
}

// 198220
TEST(Miscompiles, AMaskOutlivesItsBallot) {
  const auto scatter = [](Array<u32> out, Array<const i8> in) {
    const Val<bool> is_negative = in[absolute_pos()] < 0;
    const Val<u32> count = cast<u32>(popcount(plane_ballot(is_negative)));
    if_(is_negative, [&] { out[absolute_pos() ^ 5] = count; });
  };
  std::vector<i8> in = table<i8>([](u32 i) { return i * i * 37; }, 125);
  const Buffer<u32> out = client().zeros<u32>(2 * kCaseUnits);
  test_kernel(scatter).launch({CubeCount{2}, CubeDim{kCaseUnits}}, out, client().upload(in));
  in.resize(2 * kCaseUnits);
  const auto count_at = [&](u32 place) {
    const auto plane = std::span(in).subspan((place ^ 5) / plane_width() * plane_width(), plane_width());
    return in[place ^ 5] < 0 ? std::ranges::count_if(plane, [](i8 x) { return x < 0; }) : 0;
  };
  EXPECT_EQ(client().download(out), table<u32>(count_at, 2 * kCaseUnits));
}

// 219996
TEST(Miscompiles, AWideProductOfNarrowNumbersKeepsItsSign) {
  const auto fixed_point = [](Array<i16> narrow, Array<u64> wide, Array<const i16> a, Array<const i16> b) {
    const Val<u32> i = absolute_pos();
    narrow[i] = cast<i16>((cast<i64>(a[i]) * cast<i64>(b[i])) >> 20);
    wide[i] = cast<u64>(cast<i64>(a[i + kCaseUnits]) * cast<i64>(b[i + kCaseUnits])) >> 16;
  };
  // Guards can keep a driver's compiler from seeing the pattern.
  for (const Bounds bounds : {Bounds::checked, Bounds::unchecked}) {
    const Buffer<i16> narrow = client().zeros<i16>(kCaseUnits);
    const Buffer<u64> wide = client().zeros<u64>(kCaseUnits);
    test_kernel(fixed_point, {.bounds = bounds})
        .launch(kOneCube, narrow, wide, client().upload(std::vector<i16>(2 * kCaseUnits, -30'000)),
                client().upload(std::vector<i16>(2 * kCaseUnits, 20'000)));
    EXPECT_THAT(client().download(narrow), testing::Each(-600'000'000 >> 20));
    EXPECT_THAT(client().download(wide), testing::Each(static_cast<u64>(-600'000'000) >> 16));
  }
}

TEST(Miscompiles, AnIndexPastTheEndThatIsNeverUsedDoesNoHarm) {
  const auto weigh = [](Array<u32> out, Array<const u32> counts) {
    const ConstantTable<u32> weights{3, 5, 7};
    const Local<u32> terms(3);
    for (const Val<u32> k : range(counts[0])) terms[k] = unit_pos() + k;
    Var<u32> sum = 0;
    for (u32 k = 0; k < 5; ++k) if_(k < counts[unit_pos() % 2], [&] { sum += weights[k] * terms[k]; });
    out[absolute_pos()] = sum;
  };
  const Buffer<u32> out = client().zeros<u32>(kCaseUnits);
  test_kernel(weigh, {.bounds = Bounds::unchecked}).launch(kOneCube, out, client().upload(std::vector<u32>{3, 1}));
  EXPECT_EQ(client().download(out), table<u32>([](u32 i) { return i % 2 == 0 ? (15 * i) + 19 : 3 * i; }));
}

template <class T>
void check_functions_of_a_constant_nan() {
  static constexpr T kNan = std::numeric_limits<T>::quiet_NaN();
  const auto apply = [](Array<T> out, Array<const T> in) {
    const Val<u32> i = absolute_pos();
    u32 row = 0;
    for (const Val<T>& x : {in[i] + kNan, select(in[i] > 0, kNan, Val<T>(T{0}))}) {
      for (const Val<T>& result : {floor(x), ceil(x), round(x), trunc(x), exp(x)})
        out[(row++ * kCaseUnits) + i] = result;
    }
  };
  const Buffer<T> out = client().template zeros<T>(10 * kCaseUnits);
  test_kernel(apply).launch(kOneCube, out, client().upload(std::vector<T>(kCaseUnits, 1)));
  EXPECT_EQ(std::ranges::count_if(client().download(out), [](T x) { return std::isnan(x); }), 10 * kCaseUnits);
}

TEST(Miscompiles, FunctionsOfAConstantNanGiveNan) {
  check_functions_of_a_constant_nan<f32>();
  if (client().properties().has_f64) check_functions_of_a_constant_nan<f64>();
}

// 157929
TEST(Miscompiles, BitsAreMergedUnderAConstantMask) {
  static constexpr u32 kBits = 0x0ff0f0ff;
  const auto merge_odd = [](Array<u32> out, Array<const u32> a, Array<const u32> b) {
    const Val<u32> i = absolute_pos();
    const Val<u32> x = a[i] * 3;
    out[i] = select((i & 1) == 1, (x & kBits) | ((b[i] + 1) & ~kBits), x);
  };
  const Buffer<u32> out = client().zeros<u32>(16);
  test_kernel(merge_odd).launch({CubeCount{1}, CubeDim{16}}, out, client().upload(std::vector<u32>(16, 0x12345678)),
                                client().upload(std::vector<u32>(16, 0x9abcdef0)));
  constexpr u32 kOwn = 0x12345678U * 3;
  EXPECT_EQ(client().download(out),
            table<u32>([](u32 i) { return i % 2 == 1 ? (kOwn & kBits) | (0x9abcdef1 & ~kBits) : kOwn; }, 16));
}

// With AVX-512 VBMI, LLVM 22 never finishes compiling a conversion that follows the splat.
TEST(Miscompiles, AByteOfALineIsSpreadAndWidened) {
  const auto spread = [](Array<Line<f32>> out, Array<const Line<u8>> in) {
    const Val<u8> first = (in[absolute_pos()] | u8{1})[0];
    out[absolute_pos()] = cast<f32>(line_filled_with(first, 8));
  };
  std::vector<u8> bytes(64);
  std::vector<f32> expected;
  for (std::size_t at = 0; at < bytes.size(); ++at) bytes[at] = static_cast<u8>(at * 3);
  for (std::size_t at = 0; at < bytes.size(); at += 4)
    expected.insert(expected.end(), 8, static_cast<f32>(bytes[at] | 1));
  const Buffer<f32> out = client().zeros<f32>(expected.size());
  test_kernel(spread).launch({CubeCount{1}, CubeDim{16}}, lines(out, 8), lines(client().upload(bytes), 4));
  EXPECT_EQ(client().download(out), expected);
}

// In an unrolled loop, the units that go on early must still meet the others in the same trip.
TEST(Miscompiles, AnUnrolledLoopKeepsItsPlaneTogether) {
  const auto sums = [](Array<u32> out, Val<u32> trips) {
    for (const Val<u32> trip : range(trips).unroll(2)) {
      out[unit_pos()] += plane_max(trip);
      continue_if(unit_pos() % 2 == 0);
      out[unit_pos()] += 100;
    }
  };
  const Buffer<u32> out = client().zeros<u32>(4);
  test_kernel(sums).launch({CubeCount{1}, CubeDim{4}}, out, 6U);
  EXPECT_THAT(client().download(out), ElementsAre(15, 615, 15, 615));
}

// LLVM 22 has these faults too, but no kernel is known to reach one. These are the nearest.
TEST(Miscompiles, ThatNoKernelReachesStayOutOfReach) {
  const auto nearest = [](Array<u32> out, Array<const u32> in, Array<Line<u32>> pairs, Array<Line<u8>> bytes) {
    const Val<u32> by = unit_pos() % 4;
    out[unit_pos()] = select(by == 0, 0U, in[unit_pos()] >> (32 - by));                // 210605
    const Val<u32> kept = plane_shuffle(in[unit_pos()], cast<u32>(cast<f32>(in[0])));  // 224200
    return_if(unit_pos() != 0);
    out[4] = kept;

    Var<Line<u32>> pair = pairs[0];  // 215530
    out[5] = pair[1];
    pair[in[1] % 2] = 5;
    pairs[0] = pair;

    const Val<Line<u32>> y = pairs[1];  // 199782
    pairs[1] = pair[0] - y;
    out[6] = (pair - y)[0];

    const Val<u8> byte = bytes[0][0];
    Var<Line<u8>> difference = u8{20} - line_of(byte, Val<u8>(1));  // 214388
    difference[1] = 0;
    bytes[0] = difference;
    out[7] = cast<u32>(select(~(byte | 0xfe) != 0, byte, 0));  // 196804

    Var<u32> at = in[2] & 127;  // 200344
    while_([&] { return (at & 127) + 5 < 100; }, [&] { at += 1, out[8] += 1; });
  };
  const Buffer<u32> out = client().zeros<u32>(9);
  const Buffer<u32> pairs = client().upload<u32>({3, 77, 4, 6});
  const Buffer<u8> bytes = client().upload<u8>({8, 8});
  test_kernel(nearest).launch({CubeCount{1}, CubeDim{4}}, out, client().upload<u32>({1U << 30, ~0U, 0xc0000003, ~0U}),
                              lines(pairs, 2), lines(bytes, 2));
  EXPECT_THAT(client().download(out), ElementsAre(0, 1, 3, 7, 1U << 30, 77, ~0U, 8, 92));
  EXPECT_THAT(client().download(pairs), ElementsAre(3, 5, 3U - 4, 3U - 6));
  EXPECT_THAT(client().download(bytes), ElementsAre(12, 0));
}

}  // namespace
}  // namespace kiln::conformance
