#include <algorithm>
#include <numeric>

#include "tests/library/support.hpp"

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

TEST(Softmax, TakesTheWholeRangeOfFloats) {
  const TensorHandle<f32> data{client().upload<f32>({-kLargest, kLargest, -kInfinity, kLargest}), {4}};
  softmax(client(), data, data);
  EXPECT_THAT(client().download(data.buffer), testing::ElementsAre(0, 0.5, 0, 0.5));
  if (!client().properties().has_f64) return;
  const TensorHandle<f64> wide{client().empty<f64>(2), {2}};
  softmax(client(), TensorHandle<f32>{client().upload<f32>({0, -200}), {2}}, wide);
  EXPECT_NEAR(client().download(wide.buffer)[1] / std::exp(-200.0), 1, 1e-12);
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

// The ends of a float type's range.
struct Range {
  f64 largest;
  f64 least;  // A subnormal.
  f64 epsilon;
};

constexpr Range kF32Range{kLargest, 0x1p-149, 0x1p-23};

// Element i of `length`, in each of a number of rows that plain arithmetic gets wrong.
std::vector<f64> hard_elements(const Range& range, u64 i, u64 length) {
  const f64 sign = i % 2 == 0 ? 1 : -1;
  const f64 noise = static_cast<f64>(i * 37 % 11);
  const f64 power = std::ldexp(1, std::ilogb(range.largest));
  const bool is_last = i + 1 == length;
  return {sign * range.largest,
          range.largest / (1 + noise),
          sign * std::sqrt(range.largest),
          power * (1 + (range.epsilon * noise)),
          is_last ? 3 + (2 * range.epsilon) : 3,
          is_last ? -range.largest : noise,
          2 * i < length ? range.least * noise : power,
          range.least * noise,
          range.least / range.epsilon * (1 + (range.epsilon * noise)),
          std::sqrt(range.least) * sign * noise,
          range.largest,
          0};
}

// Stores the rows along `axis`, and expects each result within `tolerance` of its row's largest.
template <class T>
void expect_hard_rows(const Range& range, u64 length, u32 axis, f64 epsilon, f64 tolerance,
                      std::vector<u64> chosen = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}) {
  const u64 rows = chosen.size();
  const auto at = [&](u64 row, u64 i) { return axis == 0 ? (i * rows) + row : (row * length) + i; };
  std::vector<T> values(rows * length);
  for (u64 i = 0; i < length; ++i) {
    const std::vector<f64> elements = hard_elements(range, i, length);
    for (u64 row = 0; row < rows; ++row) values[at(row, i)] = static_cast<T>(elements[chosen[row]]);
  }
  const TensorHandle<T> data{client().upload(values), axis == 0 ? TensorDims{length, rows} : TensorDims{rows, length}};
  layer_norm(client(), data, data, {.epsilon = epsilon, .axis = axis});
  const std::vector<T> found = client().download(data.buffer);

  // Beside such an epsilon, a device that flushes subnormals may take a row of them for zeros.
  const f64 slack = range.least * (client().properties().flushes_subnormals && epsilon > 1e-30 ? 0x1p80 : 2);
  using Exact = long double;
  for (u64 row = 0; row < rows; ++row) {
    std::vector<Exact> distances;
    for (u64 i = 0; i < length; ++i) distances.push_back(Exact{f64{values[at(row, i)]}} - f64{values[at(row, 0)]});
    const Exact mean = std::reduce(distances.begin(), distances.end()) / length;
    Exact variance = epsilon;
    Exact furthest = 0;
    for (Exact& distance : distances) {
      distance -= mean;
      variance += distance * distance / length;
      furthest = std::max(furthest, std::abs(distance));
    }
    const Exact scale = variance == 0 ? 0 : 1 / std::sqrt(variance);
    for (u64 i = 0; i < length; ++i) {
      ASSERT_NEAR(found[at(row, i)], static_cast<f64>(distances[i] * scale),
                  static_cast<f64>(furthest * scale * tolerance) + slack)
          << "element " << i << " of " << length << " in row " << chosen[row] << ", epsilon " << epsilon;
    }
  }
}

TEST(LayerNorm, IsRightForRowsAtTheEndsOfTheRange) {
  for (const f64 epsilon : {1e-5, 0.0, 1e-12, 1e-50, 1e-88, 1e38}) {
    expect_hard_rows<f32>(kF32Range, 67, 1, epsilon, 2e-6);
    expect_hard_rows<f32>(kF32Range, 3, 0, epsilon, 2e-6);
  }
}

TEST(LayerNorm, IsRightForSuchRowsInPieces) {
  const u32 half_plane = client().properties().plane_dim / 2;
  std::vector<u64> rows(std::max(half_plane, 12U));
  for (u64 row = 0; row < rows.size(); ++row) rows[row] = row % 12;
  for (const f64 epsilon : {1e-5, 0.0}) expect_hard_rows<f32>(kF32Range, 601, 0, epsilon, 2e-6, rows);
}

TEST(LayerNorm, IsRightForSuchRowsOfOtherFloats) {
  for (const f64 epsilon : {1e-5, 0.0}) {
    expect_hard_rows<bf16>({0x1.FEp127, 0x1p-133, 0x1p-7}, 3, 0, epsilon, 4e-3);
    if (client().properties().has_f64)
      expect_hard_rows<f64>({std::numeric_limits<f64>::max(), 0x1p-1074, 0x1p-52}, 3, 0, epsilon, 4e-15);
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
  EXPECT_THAT(error_of([&] { layer_norm(client(), data.handle, data.handle, {.epsilon = 1e39}); }),
              HasSubstr("epsilon is 1e+39, which does not fit in f32"));
  EXPECT_THAT(error_of([&] { softmax(client(), data.handle, data.handle, 2); }), HasSubstr("in has no axis 2"));
  EXPECT_THAT(error_of([&] { softmax(client(), data.handle, {two, {2}}); }), HasSubstr("the shape [2, 3]"));
  EXPECT_EQ(data.download(), data.values);
}

}  // namespace
}  // namespace kiln::library::test
