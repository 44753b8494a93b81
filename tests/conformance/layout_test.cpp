// Layouts and views.
#include <gmock/gmock.h>

#include <numeric>

#include "tests/conformance/support/device.hpp"

namespace kiln::conformance {
namespace {

using testing::ElementsAre;
using testing::ElementsAreArray;
using testing::HasSubstr;

// Each element is its own position plus 1.
Buffer<u32> numbered(u64 size) {
  std::vector<u32> numbers(size);
  std::iota(numbers.begin(), numbers.end(), 1);
  return client().upload(numbers);
}

// One unit more than the shape has along each dimension, which must read zero.
void gather(Array<u32> out, View<const u32, Coords<2>> view) { out[unit_pos()] = view[{unit_pos_y(), unit_pos_x()}]; }

template <LayoutLaunch L>
void expect_positions(const L& layout, u32 rows, u32 columns, const std::function<u32(u32, u32)>& position) {
  EXPECT_EQ(layout.summary().shape, (TensorDims{rows, columns}));
  const Buffer<u32> out = client().empty<u32>(64);
  Kernel{"gather", gather}.launch(client(), {1}, {8, 8}, out, {numbered(200), layout});
  std::vector<u32> expected(64);
  for (u32 i = 0; i < 64; ++i) expected[i] = i / 8 < rows && i % 8 < columns ? position(i / 8, i % 8) + 1 : 0;
  EXPECT_THAT(client().download(out), ElementsAreArray(expected));
}

u32 tiled_position(u32 row, u32 column) { return (((row / 2 * 3) + (column / 3)) * 6) + (row % 2 * 3) + (column % 3); }

TEST(Layouts, EachPlacesItsElements) {
  const StridedLayoutLaunch padded{{5, 7}, {20, 2}};
  expect_positions(padded, 5, 7, [](u32 row, u32 column) { return (row * 20) + (column * 2); });
  expect_positions(StridedLayoutLaunch{{3, 6}}, 3, 6, [](u32 row, u32 column) { return (row * 6) + column; });
  expect_positions(TiledLayoutLaunch{{5, 7}, {2, 3}}, 5, 7, tiled_position);
  EXPECT_EQ((TiledLayoutLaunch{{5, 7}, {2, 3}}.elements()), 54U);
  expect_positions(PermutedLayoutLaunch{padded, {1, 0}}, 7, 5,
                   [](u32 row, u32 column) { return (column * 20) + (row * 2); });
  expect_positions(SlicedLayoutLaunch{padded, {1, 2}, {3, 4}}, 3, 4,
                   [](u32 row, u32 column) { return 24 + (row * 20) + (column * 2); });
  expect_positions(BroadcastLayoutLaunch{SimpleLayoutLaunch{6}, {4, 6}}, 4, 6, [](u32, u32 column) { return column; });
  expect_positions(BroadcastLayoutLaunch{StridedLayoutLaunch{{4, 1}, {3, 9}}, {4, 6}}, 4, 6,
                   [](u32 row, u32) { return row * 3; });
}

TEST(Layouts, Compose) {
  const SlicedLayoutLaunch corner{PermutedLayoutLaunch{TiledLayoutLaunch{{5, 7}, {2, 3}}, {1, 0}}, {4, 3}, {3, 2}};
  expect_positions(BroadcastLayoutLaunch{FlatLayoutLaunch{corner}, {2, 6}}, 2, 6,
                   [](u32, u32 index) { return tiled_position(3 + (index % 2), 4 + (index / 2)); });
}

void copy_lines(View<Line<u32>, Coords<1>> to, View<const Line<u32>, Coords<1>> from) {
  const Val<u32> i = absolute_pos() * to.layout().line_size();
  if_(to.is_in_bounds(i), [&] { to[i] = from[i]; });
}

TEST(Layouts, OfAnyRankFlattenInLinesWithOneKernel) {
  constexpr Kernel kCopy{"copy_lines", copy_lines};
  u64 compiles = 0;
  for (const u32 middle : {3, 7}) {
    const TensorHandle<u32> from{numbered(256), {2, middle, 12}, {128, 16, 1}};
    const TensorHandle<u32> to{client().zeros<u32>(middle * 24), from.shape};
    const u64 width = widest_line_size(16, from, to);
    EXPECT_EQ(width, 4U);
    kCopy.launch(client(), {2}, {32}, {to.buffer, SimpleLayoutLaunch::from_handle(to, width)},
                 {from.buffer, FlatLayoutLaunch{StridedLayoutLaunch::from_handle(from, width)}});
    const std::vector<u32> copied = client().download(to.buffer);
    for (u32 i = 0; i < copied.size(); ++i)
      ASSERT_EQ(copied[i], (i / 12 / middle * 128) + (i / 12 % middle * 16) + (i % 12) + 1) << i;
    if (compiles == 0) compiles = client().statistics().compiles;
  }
  EXPECT_EQ(client().statistics().compiles, compiles);
}

TEST(Layouts, TheWidestLineFitsEveryTensor) {
  const Buffer<u32> buffer = numbered(96);
  const TensorHandle<u32> dense{buffer, {3, 32}};
  EXPECT_EQ(widest_line_size(12, dense), 8U);
  EXPECT_EQ(widest_line_size(64, dense), 32U);
  EXPECT_EQ(widest_line_size(8, dense, TensorHandle<u32>{buffer, {3, 8}, {10, 1}}), 2U);
  EXPECT_EQ(widest_line_size(8, dense, TensorHandle<u32>{buffer, {1, 8}, {5, 1}}), 8U);
  EXPECT_EQ(widest_line_size(8, TensorHandle<u32>{buffer, {8, 8}, {1, 8}}), 1U);
  EXPECT_EQ(widest_line_size(8, TensorHandle<u32>{buffer.slice(0, 10), {8}}), 2U);
}

TEST(Views, WriteOnlyWithinTheirShape) {
  const auto body = [](View<u32, Coords<2>> image) {
    const auto [rows, columns] = image.shape();
    const View<u32, Coords<2>> window = image.permuted({1, 0}).sliced({-1, 1}, {columns, 5});
    window[{unit_pos_y(), unit_pos_x()}] += rows * 100;
  };
  const Buffer<u32> buffer = numbered(9);
  test_kernel(body).launch({CubeCount{1}, CubeDim{8, 8}}, TensorHandle<u32>{buffer, {2, 3}, {4, 1}});
  EXPECT_THAT(client().download(buffer), ElementsAre(1, 2, 3, 4, 205, 206, 7, 8, 9));
}

TEST(Views, TakeAnyArrayAndALayoutOfOnesOwn) {
  const auto body = [](Array<u32> out) {
    const AnyLayout swizzled({4, 4}, 1, [](const AnyCoords& at) { return at[0] * 4 + (at[0] ^ at[1]); });
    const Shared<u32> storage(16);
    const View<u32> tile(storage, swizzled);
    tile[{unit_pos_y(), unit_pos_x()}] = unit_pos();
    sync_cube();
    out[unit_pos()] = storage[unit_pos()];
  };
  const Buffer<u32> out = client().empty<u32>(16);
  test_kernel(body).launch({CubeCount{1}, CubeDim{4, 4}}, out);
  EXPECT_THAT(client().download(out), ElementsAre(0, 1, 2, 3, 5, 4, 7, 6, 10, 11, 8, 9, 15, 14, 13, 12));
}

TEST(Layouts, ThatDoNotFitAreRefused) {
  const auto refusal = [](const auto& layout) {
    return refusal_of(
        [&] { Kernel{"gather", gather}.launch(client(), {1}, {8, 8}, numbered(64), {numbered(64), layout}); });
  };
  const StridedLayoutLaunch plain{{4, 8}};
  const StridedLayoutLaunch in_lines{.shape = {4, 8}, .line_size = 4};
  EXPECT_THAT(refusal(SimpleLayoutLaunch{8}), HasSubstr("a view of rank 2 cannot have a layout of rank 1"));
  EXPECT_THAT(refusal(StridedLayoutLaunch{{4, 8}, {1}}),
              HasSubstr("argument 2: a layout of shape [4, 8] and strides [1] needs one stride"));
  EXPECT_THAT(refusal(StridedLayoutLaunch{{4, 8}, {1, 4}, 4}), HasSubstr("cannot be cut into lines of 4"));
  EXPECT_THAT(refusal(StridedLayoutLaunch{{1 << 20, 1 << 20}}), HasSubstr("overflows u32"));
  EXPECT_THAT(refusal(TiledLayoutLaunch{{4, 8}, {2, 0}}), HasSubstr("the tile [2, 0] needs a size above 0"));
  EXPECT_THAT(refusal(PermutedLayoutLaunch{plain, {1, 1}}), HasSubstr("the axes [1, 1] do not name each"));
  EXPECT_THAT(refusal(PermutedLayoutLaunch{in_lines, {1, 0}}), HasSubstr("move the last dimension"));
  EXPECT_THAT(refusal(SlicedLayoutLaunch{plain, {2, 0}, {3, 8}}),
              HasSubstr("a slice of [3, 8] from [2, 0] does not lie within [4, 8]"));
  EXPECT_THAT(refusal(SlicedLayoutLaunch{in_lines, {0, 2}, {4, 4}}), HasSubstr("last offset, 2, is not a multiple"));
  EXPECT_THAT(refusal(BroadcastLayoutLaunch{plain, {5, 8}}), HasSubstr("[4, 8] cannot be broadcast to [5, 8]"));
}

}  // namespace
}  // namespace kiln::conformance
