#include <algorithm>
#include <numeric>

#include "library/support.hpp"

namespace kiln::library::test {
namespace {

template <class T>
std::vector<f64> row_through(const Mirrored<T>& in, Index index, u32 axis) {
  std::vector<f64> row;
  for (index[axis] = 0; index[axis] < in.handle.shape[axis]; ++index[axis]) row.push_back(in[index]);
  return row;
}

template <class T>
void expect_softmax(const Mirrored<T>& in, const Mirrored<T>& out, u32 axis, f64 tolerance) {
  softmax(client(), in.handle, out.handle, axis);
  const auto expected = [&](const Index& index) {
    f64 total = 0;
    for (const f64 value : row_through(in, index, axis)) total += std::exp(value - in[index]);
    return std::isinf(static_cast<f64>(in[index])) ? 0 : 1 / total;
  };
  expect_tensor(out, expected, 0, tolerance);
}

TEST(Softmax, GoesAlongAnyAxisWithoutOverflow) {
  Mirrored<f32> in({3, 67, 2}, {1, 7, 3}, 1);
  for (f32& value : in.values) value = 1000 + (5 * value);
  in.upload();
  for (u32 axis = 0; axis < 2; ++axis) expect_softmax(in, Mirrored<f32>({3, 67, 2}), axis, 3e-6);
}

TEST(Softmax, WorksInPlaceOnLongRowsWithMasksAndNan) {
  Mirrored<f32> data({2, 1031});
  data[{0, 5}] = -kInfinity;
  data[{1, 1030}] = kNan;
  data.upload();
  expect_softmax(data, data, 1, 3e-6);
}

TEST(Softmax, TakesHalvesOneElementAndNone) {
  for (const u64 length : {0, 1, 67}) expect_softmax(Mirrored<f16>({2, length}), Mirrored<f16>({2, length}), 1, 1e-3);
}

TEST(LayerNorm, KeepsASmallVarianceBesideALargeMean) {
  Mirrored<f32> in({3, 1031});
  for (f32& value : in.values) value += 1000;
  in.upload();
  const Mirrored<f32> weight({1031}, 2);
  const Mirrored<f32> bias({1031}, 3);
  const auto normalised = [&](const Index& index, u32 axis, f64 epsilon) {
    const std::vector<f64> row = row_through(in, index, axis);
    const f64 mean = std::reduce(row.begin(), row.end()) / static_cast<f64>(row.size());
    f64 variance = 0;
    for (const f64 value : row) variance += (value - mean) * (value - mean) / static_cast<f64>(row.size());
    return (in[index] - mean) / std::sqrt(variance + epsilon);
  };
  const Mirrored<f32> out({3, 1031});
  layer_norm(client(), in.handle, out.handle, {.weight = weight.handle.buffer, .bias = bias.handle.buffer});
  // A mean near 1000 is a multiple of 6e-5.
  expect_tensor(out, [&](const Index& i) { return (normalised(i, 1, 1e-5) * weight[i]) + bias[i]; }, 3e-4);
  layer_norm(client(), in.handle, out.handle, {.epsilon = 0.25, .axis = 0});
  expect_tensor(out, [&](const Index& i) { return normalised(i, 0, 0.25); }, 3e-4);
}

TEST(LayerNorm, GivesZerosForEqualElements) {
  for (const f32 value : {1000.1F, 1.7e9F}) {
    const TensorHandle<f32> data{client().upload(std::vector(768, value)), {768}};
    layer_norm(client(), data, data);
    EXPECT_THAT(client().download(data.buffer), testing::Each(0)) << value;
  }
}

// Along the first axis, and from halves to floats. The first has more elements than lavapipe lets one unit walk.
TEST(Rows, ThatAreLongGoInPieces) {
  const bool is_slow = client().properties().name == "interp" || client().properties().name == "check";
  const u64 half_plane = std::max(client().properties().plane_dim / 2, 2U);
  for (const TensorDims& shape : {TensorDims{is_slow ? 1'009 : 25'013, half_plane}, TensorDims{140'009, 1}}) {
    Mirrored<f16> in(shape);
    const u64 length = shape[0];
    for_each_index(shape,
                   [&](const Index& i) { in[i] = in[i] + (4.F * static_cast<f32>(i[0]) / static_cast<f32>(length)); });
    in.upload();
    std::vector<f64> exponentials(shape[1]);
    std::vector<f64> means(shape[1]);
    std::vector<f64> squares(shape[1]);
    for_each_index(shape, [&](const Index& i) {
      const f64 value = in[i];
      exponentials[i[1]] += std::exp(value);
      means[i[1]] += value / static_cast<f64>(length);
      squares[i[1]] += value * value / static_cast<f64>(length);
    });
    const Mirrored<f32> out(shape);
    softmax(client(), in.handle, out.handle, 0);
    expect_tensor(out, [&](const Index& i) { return std::exp(f64{in[i]}) / exponentials[i[1]]; }, 0, 3e-6);
    const Mirrored<f32> bias({length}, 2);
    layer_norm(client(), in.handle, out.handle,
               LayerNormOptions<f32>{.bias = bias.handle.buffer, .epsilon = 0, .axis = 0});
    const auto normalised = [&](const Index& i) {
      const f64 mean = means[i[1]];
      return ((in[i] - mean) / std::sqrt(squares[i[1]] - (mean * mean))) + bias.values[i[0]];
    };
    expect_tensor(out, normalised, 3e-6);
  }
}

TEST(LayerNorm, RefusesBadCalls) {
  const Mirrored<f32> data({2, 3});
  const Buffer<f32> two = client().zeros<f32>(2);
  EXPECT_EQ(error_of([&] { layer_norm(client(), data.handle, data.handle, {.bias = two}); }),
            "layer_norm(in [2, 3], bias [2], out [2, 3]): bias needs one element for each along the axis");
  EXPECT_THAT(error_of([&] { layer_norm(client(), data.handle, data.handle, {.epsilon = -1}); }), HasSubstr("epsilon"));
  EXPECT_THAT(error_of([&] { softmax(client(), data.handle, data.handle, 2); }), HasSubstr("in has no axis 2"));
  EXPECT_THAT(error_of([&] { softmax(client(), data.handle, {two, {2}}); }), HasSubstr("the shape [2, 3]"));
  EXPECT_EQ(data.download(), data.values);
}

}  // namespace
}  // namespace kiln::library::test
