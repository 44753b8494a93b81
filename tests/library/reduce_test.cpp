#include <algorithm>
#include <numeric>

#include "tests/library/support.hpp"

namespace kiln::library::test {
namespace {

TEST(Reduce, SumsBuffersOfAnySize) {
  for (const u64 size : {0, 1, 2, 61, 4096, 4099, 70'001}) {
    const std::vector<u32> values = random_values<u32>(size);
    EXPECT_EQ(sum(client(), client().upload(values)), std::reduce(values.begin(), values.end())) << size;
  }
}

TEST(Reduce, FloatSumsArePairwiseAndRepeatable) {
  const Buffer<f32> tenths = client().upload(std::vector<f32>(100'003, 0.1F));
  const f32 total = sum(client(), tenths);
  EXPECT_NEAR(total, 100'003 * f64{0.1F}, 0.004);  // Added one by one, it is out by 1.4.
  EXPECT_EQ(sum(client(), tenths), total);
}

TEST(Reduce, FloatSumsOverflowOnlyWhereTheWholeSumDoes) {
  // Every tile overflows by itself, and so do the sums of the tiles.
  constexpr f32 kHuge = 0x1p127F;
  std::vector<f32> values(20'001, kHuge);
  std::fill(values.begin() + 10'001, values.end(), -kHuge);
  const Buffer<f32> buffer = client().upload(values);
  EXPECT_EQ(sum(client(), buffer), kHuge);
  EXPECT_EQ(sum(client(), buffer.slice(0, 19'001)), kInfinity);
  EXPECT_EQ(reduce(client(), buffer.slice(9'999, 10'001), -kHuge, std::plus<>{}), kHuge);
  values[77] = -kInfinity;
  EXPECT_EQ(sum(client(), client().upload(values)), -kInfinity);
  if (client().properties().has_f64) {
    EXPECT_EQ(sum<f32>(client(), client().upload<f64>({1e300, -1e300})), 0);
  }
}

TEST(Reduce, SumsInAWiderType) {
  EXPECT_EQ(sum<u64>(client(), client().upload(std::vector<u8>(10'007, 255))), 2'551'785);
  EXPECT_EQ(static_cast<f32>(sum(client(), client().upload(std::vector<f16>(10'000, 1)))), 10'000);
}

TEST(Reduce, FindsTheFirstExtreme) {
  std::vector<i32> values = random_values<i32>(10'007);
  values[9000] = values[77] = values[4100] = INT32_MIN;
  values[10'006] = values[5000] = INT32_MAX;
  const Buffer<i32> buffer = client().upload(values);
  EXPECT_EQ(min(client(), buffer), INT32_MIN);
  EXPECT_EQ(max(client(), buffer), INT32_MAX);
  EXPECT_EQ(argmin(client(), buffer), 77);
  EXPECT_EQ(argmax(client(), buffer), 5000);
}

TEST(Reduce, NanWinsAndNothingGivesTheIdentity) {
  std::vector<f32> values = random_values<f32>(3);
  values[0] = -kInfinity;
  values[1] = values[2] = kNan;
  const Buffer<f32> buffer = client().upload(values);
  EXPECT_TRUE(std::isnan(sum(client(), buffer)));
  EXPECT_TRUE(std::isnan(min(client(), buffer)));
  EXPECT_TRUE(std::isnan(max(client(), buffer)));
  EXPECT_EQ(argmin(client(), buffer), 1);
  EXPECT_EQ(argmax(client(), buffer), 1);
  const Buffer<f32> none = buffer.slice(0, 0);
  EXPECT_EQ(min(client(), none), kInfinity);
  EXPECT_EQ(max(client(), none), -kInfinity);
  EXPECT_EQ(argmax(client(), none), 0);
  EXPECT_EQ(reduce(client(), none, 5, std::multiplies<>{}), 5);
}

TEST(Reduce, KeepsTheOrderOfTheUsersOperator) {
  const std::vector<u32> maps = random_maps(10'007);
  EXPECT_EQ(reduce(client(), client().upload(maps), 0x30005, kCompose),
            std::accumulate(maps.begin(), maps.end(), 0x30005U, kCompose));
}

Val<u32> first_of(Val<u32> a, Val<u32> /*b*/) { return a; }
Val<u32> last_of(Val<u32> /*a*/, Val<u32> b) { return b; }

TEST(Reduce, TellsFunctionsOfOneTypeApart) {
  const Buffer<u32> values = client().upload<u32>({2, 3, 4});
  EXPECT_EQ(reduce(client(), values, 1, first_of), 1);
  EXPECT_EQ(reduce(client(), values, 1, last_of), 4);
}

TEST(Reduce, GoesAlongAnyAxisOfAStridedTensor) {
  const Mirrored<f32> in({3, 67, 2, 131}, {131, 1000, 400, 1}, 1);
  for (u32 axis = 0; axis < 4; ++axis) {
    Index shape(in.handle.shape.begin(), in.handle.shape.end());
    shape[axis] = 1;
    const auto row = [&](Index index) {
      std::vector<f64> values;
      for (; index[axis] < in.handle.shape[axis]; ++index[axis]) values.push_back(in[index]);
      return values;
    };
    const Mirrored<f32> sums(shape);
    sum(client(), in.handle, axis, sums.handle);
    const auto total = [&](const Index& index) {
      const std::vector<f64> values = row(index);
      return std::reduce(values.begin(), values.end());
    };
    expect_tensor(sums, total, 1e-5);
    if (axis % 2 == 0) continue;
    const Mirrored<u32> places(shape);
    argmax(client(), in.handle, i64{axis} - 4, places.handle);
    expect_tensor(places, [&](const Index& index) {
      const std::vector<f64> values = row(index);
      return std::ranges::max_element(values) - values.begin();
    });
  }
}

TEST(Reduce, TheOutputMayLackTheAxisAndHaveGaps) {
  const TensorHandle<u32> in{client().upload<u32>({1, 2, 3, 4, 5, 6}), {2, 3}};
  const TensorHandle<u32> out{client().zeros<u32>(5), {3}, {2}};
  sum(client(), in, 0, out);
  EXPECT_EQ(client().download(out.buffer), (std::vector<u32>{5, 0, 7, 0, 9}));
  reduce(client(), TensorHandle<u32>{in.buffer, {3, 0}}, 1, out, 8, std::plus<>{});
  EXPECT_EQ(client().download(out.buffer), (std::vector<u32>{8, 0, 8, 0, 8}));
}

TEST(Reduce, RefusesBadCallsAndWritesNothing) {
  const TensorHandle<u32> in{client().upload<u32>({1, 2, 3, 4, 5, 6}), {2, 3}};
  const TensorHandle<u32> out{client().zeros<u32>(3), {3}};
  EXPECT_EQ(error_of([&] { sum(client(), in, 2, out); }), "sum(in [2, 3], out [3]): in has no axis 2");
  EXPECT_EQ(error_of([&] { max(client(), in, -3, out); }), "max(in [2, 3], out [3]): in has no axis -3");
  EXPECT_EQ(error_of([&] { argmin(client(), in, 1, out); }), "argmin(in [2, 3], out [3]): out must have the shape [2]");
  EXPECT_THAT(error_of([&] { sum(client(), in, 0, TensorHandle<u32>{in.buffer, {3}}); }), HasSubstr("out overlaps in"));
  EXPECT_THAT(error_of([&] { sum(client(), TensorHandle<u32>{in.buffer, {3, 3}}, 0, out); }),
              HasSubstr("past the end of its buffer of 6"));
  EXPECT_THAT(error_of([&] { sum(client(), TensorHandle<u32>{in.buffer, {1U << 30, 3}, {0, 1}}, 0, out); }),
              HasSubstr("in exceeds the limit of 2147483648 elements"));
  for (const f64 initial : {-1.0, 0.5, 0x1p32})
    EXPECT_THAT(error_of([&] { reduce(client(), in, 0, out, initial, std::plus<>{}); }), HasSubstr("not fit in u32"));
  EXPECT_EQ(client().download(out.buffer), std::vector<u32>(3));
  EXPECT_EQ(client().download(in.buffer), (std::vector<u32>{1, 2, 3, 4, 5, 6}));
}

}  // namespace
}  // namespace kiln::library::test
