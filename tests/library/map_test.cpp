#include "tests/library/support.hpp"

namespace kiln::library::test {
namespace {

TEST(Map, BroadcastsTensorsBuffersAndNumbers) {
  const Mirrored<f32> a({5, 1, 3, 37}, 1);
  const Mirrored<i8> b({7, 1, 1}, 2);
  const Mirrored<f16> c({37}, 3);
  const Mirrored<f32> out({5, 7, 3, 37}, {1000, 130, 40, 1}, 4);
  const auto blend = [](Val<f32> x, Val<i8> n, Val<f16> y, Val<f32> k) {
    return (x * cast<f32>(n)) + (cast<f32>(y) * k);
  };
  map(client(), out.handle, blend, a.handle, b.handle, c.handle.buffer, 2.F);
  expect_tensor(out, [&](const Index& i) { return (f64{a[i]} * b[i]) + (c[i] * 2.0); }, 2e-5);
}

TEST(Map, GivesANumberTheTypeThatIsWanted) {
  const Buffer<u32> words = client().upload<u32>({5, 9});
  map(client(), words, std::plus<>{}, 1, words);
  map(client(), words, [](Val<u32> x, const Val<u32>& n) { return x / n; }, words, words.size());
  EXPECT_EQ(client().download(words), (std::vector<u32>{3, 5}));
  EXPECT_THAT(error_of([&] { map(client(), words, std::plus<>{}, words, -1); }), HasSubstr("-1"));
  const Buffer<f32> floats = client().upload<f32>({1, 2});
  map(client(), floats, std::multiplies<>{}, floats, 2.5);
  map(client(), floats, [](Val<f32> x, Val<f16> k) { return x + cast<f32>(k); }, floats, 2);
  map(client(), floats, [](auto n, auto x, auto k) { return x + (cast<f32>(n) * k); }, words, floats, 0.5F);
  EXPECT_EQ(client().download(floats), (std::vector{6.F, 9.5F}));
}

TEST(Map, WorksInPlaceOnAnySize) {
  for (const u64 size : {0, 1, 1009}) {
    const Mirrored<u32> data({size});
    map(client(), data.handle.buffer, [](Val<u32> x) { return (3 * x) + 1; }, data.handle);
    expect_tensor(data, [&](const Index& i) { return (3 * data[i]) + 1; });
  }
}

TEST(Map, RefusesBadCalls) {
  const Buffer<u32> data = client().upload<u32>({1, 2, 3, 4, 5, 6});
  const TensorHandle<u32> matrix{data, {2, 3}};
  const auto error = [&](const TensorHandle<u32>& out, const TensorHandle<u32>& in) {
    return error_of([&] { map(client(), out, std::plus<>{}, 1U, in); });
  };
  EXPECT_EQ(error(matrix, {data, {2}}),
            "map(input 1 [], input 2 [2], out [2, 3]): input 2 does not broadcast to the shape of out");
  EXPECT_THAT(error({data, {3}}, matrix), HasSubstr("does not broadcast"));
  EXPECT_THAT(error(matrix, {data, {3}}), HasSubstr("out overlaps input 2, but not element for element"));
  EXPECT_THAT(error({data, {2, 2}}, {data, {2, 2}, {1, 2}}), HasSubstr("overlaps"));
  EXPECT_THAT(error({data, {2, 3}, {0, 1}}, matrix),
              HasSubstr("the strides [0, 1] of out may make its elements overlap"));
  EXPECT_THAT(error(matrix, {data, {2, 3}, {1}}), HasSubstr("needs one for each dimension"));
  EXPECT_EQ(client().download(data), (std::vector<u32>{1, 2, 3, 4, 5, 6}));
}

TEST(Copy, GoesBetweenPartsOfOneMatrixThatAreApart) {
  const Buffer<u32> data = client().upload<u32>({1, 2, 3, 4, 5, 6, 7, 8});
  const auto columns_from = [&](u64 first) { return TensorHandle<u32>{data.slice(first, 8), {2, 2}, {4, 1}}; };
  EXPECT_THAT(error_of([&] { copy(client(), columns_from(0), columns_from(1)); }), HasSubstr("overlaps"));
  copy(client(), columns_from(2), columns_from(0));
  EXPECT_EQ(client().download(data), (std::vector<u32>{3, 4, 3, 4, 7, 8, 7, 8}));
}

// Whatever passes the check must truly be apart.
TEST(Copy, NeverOverlooksAnOverlap) {
  std::mt19937 engine(1);
  const Buffer<u32> data = client().empty<u32>(64);
  u32 accepted = 0;
  for (u32 trial = 0; trial < 3000; ++trial) {
    const TensorDims shape{1 + (engine() % 3), 1 + (engine() % 3)};
    std::array<u64, 2> used{};
    std::array<TensorHandle<u32>, 2> tensors;
    for (const u32 side : {0, 1}) {
      const u64 first = engine() % 8;
      const TensorDims strides{engine() % 9, engine() % 9};
      tensors[side] = {data.slice(first, 64), shape, strides};
      for_each_index(
          shape, [&](const Index& i) { used[side] |= u64{1} << (first + (i[0] * strides[0]) + (i[1] * strides[1])); });
    }
    const auto check = [&] {
      const detail::Call call("copy", {detail::operand("in", tensors[0], tensors[1])},
                              detail::operand("out", tensors[1]));
      call.check_apart(call.inputs()[0]);
    };
    if (error_of(check) != "no error") continue;
    ++accepted;
    ASSERT_EQ(used[0] & used[1], 0) << trial;
    ASSERT_EQ(std::popcount(used[1]), shape.elements()) << trial;
  }
  EXPECT_GT(accepted, 500);
}

TEST(Map, RefusesANumberThatWouldNotKeepItsValue) {
  const Buffer<f16> halves = client().upload<f16>({1});
  EXPECT_EQ(error_of([&] { map(client(), halves, std::multiplies<>{}, halves, 100'000); }),
            "map(input 1 [1], input 2 [], out [1]): input 2 is 100000, which does not fit in f16");
  map(client(), halves, std::multiplies<>{}, halves, 65'504);
  EXPECT_EQ(client().download(halves)[0], 65'504);
}

TEST(Permute, MovesAndCastsEachElement) {
  const Mirrored<i16> in({37, 3, 67});
  for (const Index& axes : {Index{2, 1, 0}, Index{1, 0, 2}, Index{2, 0, 1}}) {
    const TensorDims& shape = in.handle.shape;
    const Mirrored<f32> out({shape[axes[0]], shape[axes[1]], shape[axes[2]]});
    permute(client(), in.handle, axes, out.handle);
    expect_tensor(out, [&](const Index& index) {
      Index from(3);
      for (u32 dim = 0; dim < 3; ++dim) from[axes[dim]] = index[dim];
      return in[from];
    });
  }
}

TEST(Permute, RefusesBadAxesAndShapes) {
  const Mirrored<f32> in({2, 3});
  const Mirrored<f32> out({2, 3});
  EXPECT_EQ(error_of([&] { permute(client(), in.handle, {0, 0}, out.handle); }),
            "permute(in [2, 3], out [2, 3]): the axes [0, 0] must name each dimension of in once");
  EXPECT_THAT(error_of([&] { permute(client(), in.handle, {1, 0}, out.handle); }), HasSubstr("the shape [3, 2]"));
}

}  // namespace
}  // namespace kiln::library::test
