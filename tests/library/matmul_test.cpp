#include "tests/library/support.hpp"

namespace kiln::library::test {
namespace {

template <class T>
f64 product_at(const Mirrored<T>& a, const Mirrored<T>& b, const Index& index) {
  Index in_a = index;
  Index in_b = index;
  f64 sum = 0;
  for (u64 k = 0; k < a.handle.shape.end()[-1]; ++k) {
    in_a.back() = in_b.end()[-2] = k;
    sum += static_cast<f64>(a[in_a]) * static_cast<f64>(b[in_b]);
  }
  return sum;
}

template <class T, class Out>
void expect_product(const Mirrored<T>& a, const Mirrored<T>& b, const Mirrored<Out>& out, f64 relative = 0) {
  matmul(client(), a.handle, b.handle, out.handle);
  expect_tensor(out, [&](const Index& index) { return product_at(a, b, index); }, 3e-5, relative);
}

TEST(Matmul, TakesAnySizes) {
  for (const auto [m, n, k] : {std::array<u64, 3>{1, 1, 1}, {0, 3, 2}, {2, 3, 0}, {13, 7, 131}, {32, 32, 32}}) {
    expect_product(Mirrored<f32>({m, k}, 1), Mirrored<f32>({k, n}, 2), Mirrored<f32>({m, n}));
  }
}

TEST(Matmul, BroadcastsBatchesOfTransposedMatricesWithGaps) {
  expect_product(Mirrored<f32>({2, 1, 19, 23}, {500, 0, 1, 20}, 1), Mirrored<f32>({3, 23, 11}, {300, 1, 24}, 2),
                 Mirrored<f32>({2, 3, 19, 11}, {1500, 500, 25, 2}, 3));
}

TEST(Matmul, TakesManyTinyMatricesAndDotProducts) {
  expect_product(Mirrored<f32>({7, 1, 3, 5}, 1), Mirrored<f32>({13, 5, 2}, {11, 1, 5}, 2),
                 Mirrored<f32>({7, 13, 3, 2}));
  expect_product(Mirrored<f16>({3, 2, 131}, 1), Mirrored<f16>({131, 3}, 2), Mirrored<f32>({3, 2, 3}));
  const Mirrored<f32> a({1, 70'001});
  const Mirrored<f32> b({70'001, 1});
  const Mirrored<f32> out({1, 1});
  matmul(client(), a.handle, b.handle, out.handle, std::multiplies<>{}, 2);
  expect_tensor(out, [&](const Index& index) { return 2 * product_at(a, b, index); }, 0, 1e-6);
}

#ifdef KILN_HAS_CPU
TEST(Matmul, KeepsALongSumAccurateOnTheCpu) {
  constexpr u64 kInner = 1 << 18;
  const Client cpu = Client::open("cpu");
  const TensorHandle<f32> out{cpu.empty<f32>(16), {4, 4}};
  matmul(cpu, TensorHandle{cpu.upload<f32>({1}), {4, kInner}, {0, 0}},
         TensorHandle{cpu.upload<f32>({0.1F}), {kInner, 4}, {0, 0}}, out);
  EXPECT_THAT(cpu.download(out.buffer), testing::Each(testing::FloatNear(0.1F * kInner, 1e-5F * kInner)));
}
#endif

// The longest is more than lavapipe lets one launch add. The factors repeat one column and one row.
TEST(Matmul, AddsAVeryLongSumInSeveralLaunches) {
  const DeviceProperties& device = client().properties();
  const bool is_slow = device.name == "interp" || device.name == "check";
  const u64 inner = device.max_loop_trips ? 1'100'003 : is_slow ? 1'003 : 140'003;
  std::vector<f32> terms(inner);
  f32 total = 0;
  for (u64 k = 0; k < inner; ++k) total += terms[k] = static_cast<f32>(k % 3);
  const TensorHandle<f32> a{client().upload<f32>({1, 2, 3, 4}), {2, 2, inner}, {2, 1, 0}};
  const TensorHandle<f32> b{client().upload(terms), {inner, 5}, {1, 0}};
  const Mirrored<f32> out({2, 2, 5});
  matmul(client(), a, b, out.handle, std::minus<>{}, 7);
  expect_tensor(out, [&](const Index& i) { return (static_cast<f32>(1 + (2 * i[0]) + i[1]) * total) - 7; });
  if (!device.max_loop_trips) return;

  constexpr u64 kDotTerms = 5'000'000;
  const TensorHandle<f32> dot{client().empty<f32>(1), {1, 1}};
  matmul(client(), TensorHandle{a.buffer, {1, kDotTerms}, {0, 0}}, TensorHandle{a.buffer, {kDotTerms, 1}, {0, 0}}, dot,
         std::multiplies<>{}, 2);
  EXPECT_EQ(client().download(dot.buffer)[0], 2 * kDotTerms);
}

TEST(Matmul, SumsSmallFloatsInF32) {
  expect_product(Mirrored<f16>({24, 72}, 1), Mirrored<f16>({72, 40}, 2), Mirrored<f16>({24, 40}), 0x1p-11);
  expect_product(Mirrored<bf16>({17, 67}, 1), Mirrored<bf16>({67, 19}, 2), Mirrored<f32>({17, 19}));
}

TEST(Matmul, NanStaysInItsRow) {
  Mirrored<f32> a({13, 131});
  a[{12, 130}] = kNan;
  a.upload();
  expect_product(a, Mirrored<f32>({131, 7}, 2), Mirrored<f32>({13, 7}));
}

template <class T>
void expect_product_by_each_tile(u64 m, u64 n, u64 k, std::optional<detail::MatmulTile> only = {}) {
  const Mirrored<T> a({m, k}, 1);
  const Mirrored<T> b({k, n}, 2);
  Mirrored<f32> out({m, n});
  std::vector<f64> expected;
  for_each_index(out.handle.shape, [&](const Index& index) { expected.push_back(product_at(a, b, index)); });
  const auto try_all = [&](const detail::MatmulPlan& plan, const auto& launch) {
    for (const detail::MatmulTile& tile : only ? std::vector{*only} : plan.tiles()) {
      SCOPED_TRACE(tile.name());
      client().copy(out.values, out.handle.buffer);
      launch(client(), tile);
      expect_tensor(out, [&](const Index& index) { return expected[out.offset(index)]; }, 3e-5);
    }
  };
  detail::with_product(client(), "matmul", try_all, a.handle, b.handle, out.handle, detail::Unchanged{});
}

TEST(Matmul, EachTileCrossesEachOfItsEdges) {
  expect_product_by_each_tile<f32>(263, 3, 19);
  expect_product_by_each_tile<f32>(3, 263, 19);
  expect_product_by_each_tile<f32>(9, 71, 263);
}

TEST(Matmul, EachTileOfHalvesIsRight) {
  if (!client().properties().matrix_shapes.empty()) expect_product_by_each_tile<f16>(136, 136, 40);
  // Any device can emulate cooperative matrices, and `check` then sees that kernel too.
  expect_product_by_each_tile<f16>(37, 35, 19, detail::MatmulTile{2, 1, 1, 2, 16, 1, 1, true});
}

TEST(Matmul, TheEpilogueTakesInputsAndTuningRunsItOnce) {
  const Mirrored<f32> a({9, 5}, 1);
  const Mirrored<f32> b({5, 7}, 2);
  const Mirrored<f32> bias({7}, 3);
  const Mirrored<f32> out({9, 7}, 4);
  const auto epilogue = [](Val<f32> sum, Val<f32> shift, Val<f32> old, Val<f32> beta) {
    return kiln::max(sum + shift, 0) + (beta * old);
  };
  tuned_matmul(client(), a.handle, b.handle, out.handle, epilogue, bias.handle, out.handle, 0.5F);
  expect_tensor(
      out, [&](const Index& i) { return std::max(product_at(a, b, i) + bias[i], 0.0) + (0.5 * out[i]); }, 2e-6);
}

TEST(Matmul, RefusesBadCalls) {
  const Mirrored<f32> out({2, 2});
  const Buffer<f32> zeros = client().zeros<f32>(64);
  const auto error = [&](const TensorDims& a, const TensorDims& b) {
    return error_of([&] { matmul(client(), TensorHandle{zeros, a}, TensorHandle{zeros, b}, out.handle); });
  };
  EXPECT_EQ(error({2, 3}, {4, 2}), "matmul(a [2, 3], b [4, 2], out [2, 2]): a must have as many columns as b has rows");
  EXPECT_THAT(error({3}, {3, 2}), HasSubstr("two dimensions or more"));
  EXPECT_THAT(error({2, 3}, {3, 5}), HasSubstr("out must have the shape [2, 5]"));
  EXPECT_THAT(error({4, 2, 3}, {5, 3, 2}), HasSubstr("the batches of a and b do not broadcast"));
  EXPECT_THAT(error_of([&] { matmul(client(), out.handle, out.handle, out.handle); }), HasSubstr("out overlaps a"));
  const TensorHandle<f32> square{zeros, {2, 2}};
  EXPECT_THAT(error_of([&] { matmul(client(), square, square, out.handle, std::multiplies<>{}, 1e39); }),
              HasSubstr("input 1 is 1e+39, which does not fit in f32"));
  EXPECT_EQ(out.download(), out.values);
}

}  // namespace
}  // namespace kiln::library::test
