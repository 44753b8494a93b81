// What a launch can pass: lines, tensors, slices, overlapping buffers, scalars and names.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <numeric>
#include <sstream>

#include "tests/conformance/support/device.hpp"

namespace kiln::conformance {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const Grid kOneUnit{CubeCount{1}, CubeDim{1}};

template <class T = u32>
std::vector<T> first_numbers(u32 size) {
  std::vector<T> numbers(size);
  std::iota(numbers.begin(), numbers.end(), T{1});
  return numbers;
}

template <class T>
void check_lines_at_any_offset(u32 size) {
  constexpr u32 kLines = 21;
  const auto kernel = test_kernel([](Array<Line<T>> out, Array<const Line<T>> in, Val<T> bias) {
    Var<Line<T>> line = in[absolute_pos()] * 2 + bias;
    line[absolute_pos() % line.size()] = in[absolute_pos()][line.size() - 1];
    out[absolute_pos()] = line;
  });
  for (const u32 offset : {0, 1}) {
    const std::vector<T> numbers = first_numbers<T>((kLines * size) + 2);
    const Buffer<T> out = client().zeros<T>(numbers.size());
    const auto part = [&](const Buffer<T>& whole) {
      return lines(whole.slice(offset, offset + (kLines * size)), size);
    };
    kernel.launch({CubeCount{2}, CubeDim{16}}, part(out), part(client().upload(numbers)), 3);
    std::vector<T> expected(numbers.size());
    for (u32 line = 0; line < kLines; ++line) {
      const u32 first = offset + (line * size);
      for (u32 lane = 0; lane < size; ++lane) expected[first + lane] = static_cast<T>((numbers[first + lane] * 2) + 3);
      expected[first + (line % size)] = numbers[first + size - 1];
    }
    EXPECT_EQ(client().download(out), expected) << "lines of " << size << " at " << offset;
  }
}

TEST(Lines, OfAnySizeStartAtAnyElement) {
  for (const u32 size : {1, 2, 3, 4, 16}) check_lines_at_any_offset<f32>(size);
  check_lines_at_any_offset<u8>(4);
  check_lines_at_any_offset<i16>(3);
  has_f64() ? check_lines_at_any_offset<f64>(2) : check_lines_at_any_offset<u64>(2);
}

TEST(Lines, LiveInSharedAndLocalArrays) {
  const Buffer<u32> data = client().upload(first_numbers(24));
  test_kernel([](Array<Line<u32>> io) {
    Shared<Line<u32>> tile(6, 4);
    Local<Line<u32>> own(3, 4);
    tile[unit_pos()] = io[unit_pos()];
    sync_cube();
    own[unit_pos() % 3] = tile[5 - unit_pos()];
    io[unit_pos()] = own[unit_pos() % 3] + own[(unit_pos() + 1) % 3];
  }).launch({CubeCount{1}, CubeDim{6}}, lines(data, 4));
  std::vector<u32> expected;
  for (u32 index = 0; index < 24; ++index) expected.push_back(((5 - (index / 4)) * 4) + (index % 4) + 1);
  EXPECT_EQ(client().download(data), expected);
}

TEST(Buffers, MayBeTheSameOrOverlap) {
  const auto kernel = test_kernel([](Array<u32> a, Array<const u32> b, Array<u32> seen) {
    seen[0] = b[1];
    a[1] = 70;
    a[2] = 80;
    seen[1] = b[1];
  });
  const auto run = [&](const Buffer<u32>& a, const Buffer<u32>& b) {
    const Buffer<u32> seen = client().zeros<u32>(2);
    kernel.launch(kOneUnit, a, b, seen);
    return client().download(seen);
  };
  EXPECT_THAT(run(client().upload(first_numbers(4)), client().upload(first_numbers(4))), ElementsAre(2, 2));
  const Buffer<u32> same = client().upload(first_numbers(4));
  EXPECT_THAT(run(same, same), ElementsAre(2, 70));
  const Buffer<u32> shifted = client().upload(first_numbers(4));
  EXPECT_THAT(run(shifted, shifted.slice(1, 4)), ElementsAre(3, 80));
}

template <class T>
Buffer<T> part_of(const Buffer<u8>& bytes, u64 offset, u64 count) {
  return runtime::typed<T>({{runtime::untyped(bytes).memory.allocation, offset, count}, detail::kScalarOf<T>});
}

TEST(Buffers, OfEveryWidthMayShareAnAllocation) {
  const Buffer<u8> whole = client().zeros<u8>(48);
  const auto mixed =
      test_kernel([](Array<u8> bytes, Array<i16> shorts, Array<i32> least, Array<f32> sum, Array<i64> wide) {
        const Val<i32> number = cast<i32>(unit_pos()) - 1;
        bytes[unit_pos()] = cast<u8>(number);
        shorts[unit_pos()] = cast<i16>(number * 300);
        atomic_min(least, 0, number);
        atomic_max(least, 1, number);
        atomic_add(sum, 0, 0.5F);
        wide[unit_pos()] += cast<i64>(number) * 5'000'000'000;
      });
  const auto launch = [&](const auto&... parts) {
    mixed.launch({CubeCount{1}, CubeDim{3}}, parts...);
    return std::tuple(client().download(parts)...);
  };
  const auto [bytes, shorts, least, sum, wide] =
      launch(part_of<u8>(whole, 3, 3), part_of<i16>(whole, 6, 3), part_of<i32>(whole, 12, 2),
             part_of<f32>(whole, 20, 1), part_of<i64>(whole, 24, 3));
  EXPECT_THAT(bytes, ElementsAre(255, 0, 1));
  EXPECT_THAT(shorts, ElementsAre(-300, 0, 300));
  EXPECT_THAT(least, ElementsAre(-1, 1));
  EXPECT_THAT(sum, ElementsAre(1.5F));
  EXPECT_THAT(wide, ElementsAre(-5'000'000'000, 0, 5'000'000'000));
}

TEST(Buffers, OfBytesKeepTheirNeighbours) {
  const Buffer<u8> whole = client().upload(first_numbers<u8>(7));
  test_kernel([](Array<u8> part) {
    part[absolute_pos()] += 100;
  }).launch({CubeCount{1}, CubeDim{32}}, whole.slice(1, 6));
  EXPECT_THAT(client().download(whole), ElementsAre(1, 102, 103, 104, 105, 106, 7));
}

TEST(Buffers, AreWalkedByEachUnitOverARangeOfItsOwn) {
  constexpr u32 kRows = 45;
  std::vector<u32> starts{0};
  for (u32 row = 0; row < kRows; ++row) starts.push_back(starts.back() + (row * 7 % 5));
  const std::vector<u32> numbers = first_numbers(starts.back());
  const Buffer<u32> sums = client().zeros<u32>(kRows);
  const Buffer<u32> marks = client().zeros<u32>(numbers.size());
  test_kernel([](Array<u32> out, Array<u32> seen, Array<const u32> start, Array<const u32> in) {
    const Val<u32> row = absolute_pos();
    return_if(row % 3 == 1);
    Var<u32> sum = row;
    for (Val<u32> j : range(start[row], start[row + 1])) {
      sum += in[j] * in[in[j]];
      seen[j] = row;
    }
    out[row] = sum;
  }).launch({CubeCount{2}, CubeDim{25}}, sums, marks, client().upload(starts), client().upload(numbers));
  std::vector<u32> expected_sums(kRows);
  std::vector<u32> expected_marks(numbers.size());
  for (u32 row = 0; row < kRows; ++row) {
    if (row % 3 == 1) continue;
    expected_sums[row] = row;
    for (u32 j = starts[row]; j < starts[row + 1]; ++j) {
      expected_sums[row] += j + 1 < numbers.size() ? numbers[j] * numbers[j + 1] : 0;
      expected_marks[j] = row;
    }
  }
  EXPECT_EQ(client().download(sums), expected_sums);
  EXPECT_EQ(client().download(marks), expected_marks);
}

TEST(Buffers, AreNotReadPastAGuardThatFoldsInSomeLanes) {
  const Buffer<u32> out = client().zeros<u32>(16);
  test_kernel([](Array<u32> seen, Array<const u32> in) {
    Shared<u32> small(8);
    Shared<u32> next(64);
    small[unit_pos()] = in[unit_pos()];
    for (u32 first = 0; first < 64; first += 16) next[first + unit_pos()] = 99;
    sync_cube();
    if_(in[unit_pos()] != 2, [&] { seen[unit_pos()] = small[unit_pos() * 2] + next[in[0]]; });
  }).launch({CubeCount{1}, CubeDim{16}}, out, client().upload(first_numbers(16)));
  EXPECT_THAT(client().download(out), ElementsAre(100, 0, 104, 106, 99, 99, 99, 99, 99, 99, 99, 99, 99, 99, 99, 99));
}

TEST(Buffers, MayBeEmpty) {
  const Buffer<u32> out = client().upload(first_numbers(2));
  test_kernel([](Array<u32> none, Array<u32> result) {
    none[absolute_pos()] = 5;
    result[absolute_pos()] = none[absolute_pos()] + none[0] + none.len();
  }).launch({CubeCount{1}, CubeDim{2}}, client().empty<u32>(0), out);
  EXPECT_THAT(client().download(out), ElementsAre(0, 0));
}

TEST(Buffers, OutliveTheirHandlesWhileALaunchIsPending) {
  const Buffer<u32> total = client().zeros<u32>(1);
  const auto add = test_kernel([](Array<u32> sum, Array<const u32> in) { atomic_add(sum, 0, in[absolute_pos()]); });
  for (u32 round = 0; round < 50; ++round)
    add.launch({CubeCount{4}, CubeDim{25}}, total, client().upload(first_numbers(100)));
  EXPECT_THAT(client().download(total), ElementsAre(50 * 5050));
}

TEST(Launches, TakeEffectInOrder) {
  const auto step = test_kernel(
      [](Array<u32> to, Array<const u32> from) { to[absolute_pos()] = from[(absolute_pos() + 1) % from.len()] + 1; });
  Buffer<u32> a = client().upload(first_numbers(512));
  Buffer<u32> b = client().empty<u32>(512);
  for (u32 round = 0; round < 40; ++round) {
    step.launch({CubeCount{8}, CubeDim{64}}, b, a);
    std::swap(a, b);
  }
  std::vector<u32> expected;
  for (u32 index = 0; index < 512; ++index) expected.push_back(((index + 40) % 512) + 41);
  EXPECT_EQ(client().download(a), expected);
}

template <class Real>
void check_scalars_arrive() {
  const Buffer<Real> out = client().zeros<Real>(9);
  test_kernel([](Array<Real> seen, Val<bool> a, Val<i8> b, Val<Real> c, Val<u16> d, Val<i64> e, Val<f32> f, Val<u8> g,
                 Val<i16> h, Val<u32> i) {
    u32 next = 0;
    [&](const auto&... values) { ((seen[next++] = cast<Real>(values)), ...); }(a, b, c, d, e, f, g, h, i);
  }).launch(kOneUnit, out, true, -128, static_cast<Real>(0.1), 65535, -(i64{1} << 40), 0.5F, 255, -2, 4'000'000'000U);
  EXPECT_THAT(client().download(out), ElementsAre(1, -128, static_cast<Real>(0.1), 65535, -0x1p40, 0.5, 255, -2, 4e9));
}

TEST(Scalars, OfEveryTypeArriveWhole) { has_f64() ? check_scalars_arrive<f64>() : check_scalars_arrive<f32>(); }

TEST(Tensors, GiveTheirShapeAndStrides) {
  const Buffer<u32> out = client().zeros<u32>(6);
  const auto kernel = test_kernel([](Tensor<u32> to, Tensor<const u32> from) {
    Var<u32> rest = absolute_pos();
    Var<u32> source = 0;
    for (u32 dim = from.rank(); dim-- > 0;) {
      source += rest % from.shape(dim) * from.stride(dim);
      rest /= from.shape(dim);
    }
    to[absolute_pos()] = from[source];
  });
  kernel.launch({CubeCount{1}, CubeDim{8}}, TensorHandle{out, {3, 2}},
                TensorHandle{client().upload(first_numbers(6)), {3, 2}, {1, 3}});
  EXPECT_THAT(client().download(out), ElementsAre(1, 4, 2, 5, 3, 6));
}

TEST(Tensors, OfHighRankNeedMoreThanAFewRegisters) {
  const std::vector<u32> shape(16, 1);
  const Buffer<u32> out = client().zeros<u32>(1);
  test_kernel([](Tensor<u32> to, Tensor<const u32> from) {
    Var<u32> sum = 0;
    for (u32 dim = 0; dim < 16; ++dim) sum += to.shape(dim) + from.stride(dim) * from.shape(dim);
    to[0] = sum;
  }).launch(kOneUnit, TensorHandle{out, shape}, TensorHandle{client().zeros<u32>(1), shape, first_numbers(16)});
  EXPECT_THAT(client().download(out), ElementsAre(16 + 136));
}

TEST(SimpleLayout, MapsElementsToLines) {
  const Buffer<u32> out = client().zeros<u32>(10);
  test_kernel([](Array<u32> seen, SimpleLayout layout) {
    const Val<u32> pos = absolute_pos();
    seen[pos] = select(layout.is_in_bounds(pos), layout.to_source_pos(pos), layout.shape());
  }).launch({CubeCount{1}, CubeDim{10}}, out, SimpleLayoutLaunch::from_shape({2, 4}, 4));
  EXPECT_THAT(client().download(out), ElementsAre(0, 0, 0, 0, 1, 1, 1, 1, 8, 8));
}

TEST(Names, MayBeAnyText) {
  const auto write = [](Array<u32> out, Val<u32> value) { out[0] = value; };
  const Buffer<u32> out = client().zeros<u32>(1);
  u32 value = 0;
  for (const char* name : {"double", "main", "memset", "a b", "größe", "", "1", "*/ \"\n#error \\"}) {
    Kernel{name, write}.launch(client(), CubeCount{1}, CubeDim{1}, out, ++value);
    EXPECT_THAT(client().download(out), ElementsAre(value)) << name;
  }
}

TEST(Names, OfParametersMayBeATargetsOwnWords) {
  std::istringstream words(
      "global local constant kernel device thread threadgroup half uint uint3 float4 metal precise arguments barrier "
      "min clz as_float as_type get_local_id atomic_add atomic_uint out_offset out_len shared_memory cl_khr_fp64 "
      "unit_pos simd_sum threadIdx main var let fn select bitcast n0 INFINITY");
  std::string header;
  std::string sums;
  const Buffer<u32> out = client().zeros<u32>(1);
  std::vector<DynamicArgument> arguments{out};
  u32 count = 0;
  for (std::string word; words >> word; arguments.emplace_back(++count)) {
    header += fmt::format("@{} = scalar u32\n", word);
    sums += fmt::format("%w{0}: u32 = read @{1}\n%s{2}: u32 = add %s{0}, %w{0}\n", count, word, count + 1);
  }
  DynamicKernel::parse(fmt::format(R"(kir 1
      kernel "words"
      cube_dim 2 1 1
      @out = buffer u32
      {}body {{
        %s0: u32 = unit_pos
        {}%real: f32 = bitcast %s{}
        %minus: f32 = constant -1
        %less: f32 = copysign %real, %minus
        %bits: u32 = bitcast %less
        %least: u32 = min %bits, %s{}
        %zero: u32 = leading_zeros %bits
        sync_cube
        %old: u32 = atomic_add @out[%zero], %least
        return
      }})",
                                   header, sums, count, count))
      .launch(client(), CubeCount{1}, arguments);
  EXPECT_THAT(client().download(out), ElementsAre((count * (count + 1)) + 1));
}

TEST(Bounds, UncheckedGivesTheSameWithinBounds) {
  const Buffer<u32> data = client().upload(first_numbers(37));
  test_kernel([](Array<u32> io) { if_(absolute_pos() < io.len(), [&] { io[absolute_pos()] -= absolute_pos(); }); },
              {.bounds = Bounds::unchecked})
      .launch({CubeCount{2}, CubeDim{32}}, data);
  EXPECT_EQ(client().download(data), std::vector<u32>(37, 1));
}

TEST(Limits, AreNamedAndLeaveTheClientWorking) {
  const DeviceProperties& device = client().properties();
  const Buffer<u32> out = client().zeros<u32>(1);
  const auto count = test_kernel([](Array<u32> sum) { atomic_add(sum, absolute_pos() / 1000, 1); });
  EXPECT_THAT(refusal_of([&] { count.launch({CubeCount{1}, CubeDim{device.max_cube_units + 1}}, out); }),
              HasSubstr("limit of " + std::to_string(device.max_cube_units)));
  EXPECT_THAT(refusal_of([&] { count.launch({CubeCount{1U << 30}, CubeDim{8}}, out); }),
              HasSubstr("absolute_pos<u64>()"));
  EXPECT_THAT(refusal_of([&] { (void)client().empty<f64>(u64{1} << 50); }), HasSubstr("1125899906842624"));
  const auto greedy = test_kernel([&](Array<u32> result) {
    Shared<u32> tile((device.max_shared_bytes / 4) + 1);
    tile[result[0]] = 1;
    result[0] = tile[unit_pos()];
  });
  EXPECT_THAT(refusal_of([&] { greedy.launch(kOneUnit, out); }),
              HasSubstr("limit of " + std::to_string(device.max_shared_bytes)));
  count.launch({CubeCount{2}, CubeDim{3}}, out);
  EXPECT_THAT(client().download(out), ElementsAre(6));
}

}  // namespace
}  // namespace kiln::conformance
