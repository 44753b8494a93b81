// Cooperative matrices. The numbers are small integers, so every order of summing gives the same.
#include <gmock/gmock.h>

#include "tests/conformance/support/device.hpp"
#include "tests/conformance/support/numbers.hpp"

namespace kiln::conformance {
namespace {

using testing::HasSubstr;

template <class T>
std::vector<T> small_numbers(u32 count, u64 seed) {
  constexpr int kSpread = sizeof(T) == 1 ? 255 : 7;
  std::vector<T> numbers;
  while (numbers.size() < count)
    numbers.push_back(static_cast<T>(static_cast<int>(scramble(seed++) % kSpread) - (kSpread >> 1)));
  return numbers;
}

struct Product {
  u32 m;
  u32 n;
  u32 k;
  u32 units = 128;
  Math math = Math::standard;
};

// Each plane adds its own a times b, twice over, to 3. a comes by rows from shared memory, and b by columns from a
// buffer at an odd offset.
template <class Input, class Sum>
void check_product(Product size) {
  const u32 m = size.m;
  const u32 n = size.n;
  const u32 k = size.k;
  const u32 planes = std::max(size.units / plane_width(), 1U);
  const std::vector<Input> a = small_numbers<Input>((m + 2) * k, 1);
  const std::vector<Input> b = small_numbers<Input>(1 + (n * (k + 1)), 10'000);
  const auto body = [&](Array<Sum> out, Array<const Input> left, Array<const Input> right, Val<u32> trips) {
    const Shared<Input> tile(a.size());
    for (const Val<u32> i : range(unit_pos(), left.len(), cube_dim())) tile[i] = left[i];
    sync_cube();
    PlaneMatrix<Sum> sum(MatrixUse::accumulator, m, n);
    sum.fill(3);
    for ([[maybe_unused]] const Val<u32> trip : range(trips)) {
      PlaneMatrix<Input> rows(MatrixUse::a, m, k);
      PlaneMatrix<Input> columns(MatrixUse::b, k, n);
      rows.load(tile, plane_pos() % 3 * k, k);
      columns.load(right, 1, k + 1, MatrixOrder::column_major);
      sum.multiply_add(rows, columns);
    }
    sum.store(out, plane_pos() * m * n, n);
  };
  const Buffer<Sum> out = client().empty<Sum>(planes * m * n);
  test_kernel(body, {size.math})
      .launch({CubeCount{1}, CubeDim{size.units}}, out, client().upload(a), client().upload(b), 2);
  const std::vector<Sum> results = client().download(out);
  for (u32 i = 0; i < results.size(); ++i) {
    const u32 row = (i / n % m) + (i / n / m % 3);
    f64 expected = 3;
    for (u32 step = 0; step < k; ++step) expected += 2.0 * a[(row * k) + step] * b[1 + (i % n * (k + 1)) + step];
    ASSERT_EQ(static_cast<f64>(results[i]), expected)
        << "row " << i / n % m << ", column " << i % n << " of plane " << i / n / m;
  }
}

TEST(Matrices, F16) { check_product<f16, f32>({16, 16, 16}); }
TEST(Matrices, F16InSeveralTiles) { check_product<f16, f32>({32, 16, 32, 64}); }
TEST(Matrices, F16SummedInF16) { check_product<f16, f16>({16, 16, 16, 64}); }
TEST(Matrices, Bf16) { check_product<bf16, f32>({16, 16, 16}); }
TEST(Matrices, F16InFastMath) { check_product<f16, f32>({16, 16, 32, 64, Math::fast}); }
TEST(Matrices, I8) { check_product<i8, i32>({16, 16, 32, 64}); }
TEST(Matrices, U8) { check_product<u8, u32>({16, 16, 32, 64}); }
TEST(Matrices, F32OfOddSizes) { check_product<f32, f32>({3, 37, 5}); }
TEST(Matrices, F64InACubeSmallerThanAPlane) { check_product<f64, f64>({4, 4, 4, 3}); }

// The matrix instructions of AMD's MI200 would take these for zero.
TEST(Matrices, KeepSubnormalF16) {
  const auto body = [](Array<f32> out, Array<const f16> in) {
    PlaneMatrix<f16> a(MatrixUse::a, 16, 16);
    PlaneMatrix<f16> b(MatrixUse::b, 16, 16);
    PlaneMatrix<f32> sum(MatrixUse::accumulator, 16, 16);
    a.load(in, 0, 16);
    b.fill(1024);
    sum.multiply_add(a, b);
    sum.store(out, 0, 16);
  };
  const Buffer<f32> out = client().empty<f32>(256);
  test_kernel(body).launch({CubeCount{1}, CubeDim{plane_width()}}, out,
                           client().upload(std::vector<f16>(256, f16(0x3p-24F))));
  const f32 flushed = client().properties().flushes_subnormals ? 0.F : 0x3p-10F;
  EXPECT_THAT(client().download(out), testing::Each(testing::AnyOf(0x3p-10F, flushed)));
}

TEST(Matrices, AreCheckedAndCastElementByElement) {
  const auto body = [](Array<i32> out, Array<const f32> in) {
    const Shared<f32> staged(256);
    return_if(plane_pos() != 0);
    PlaneMatrix<f16> a(MatrixUse::a, 16, 16);
    PlaneMatrix<f16> identity(MatrixUse::b, 16, 16);
    PlaneMatrix<f32> sum(MatrixUse::accumulator, 16, 16);
    std::vector<f16> ones(256, 0);
    for (u32 i = 0; i < 256; i += 17) ones[i] = 1;
    a.load(in.slice(5, 205), 3, 16);
    identity.load(ConstantTable(ones), 0, 16);
    sum.multiply_add(a, identity);
    sum.store(staged, 0, 16, MatrixOrder::column_major);
    sync_plane();
    sum.load(staged, 4, 16);
    sum.store(out.slice(0, 250), 0, 16);
  };
  std::vector<f32> in(300);
  for (u32 i = 0; i < 300; ++i) in[i] = static_cast<f32>(i) + 0.5F;
  const Buffer<i32> out = client().upload(std::vector<i32>(256, -1));
  test_kernel(body).launch({CubeCount{1}, CubeDim{64}}, out, client().upload(in));
  const std::vector<i32> results = client().download(out);
  for (i32 i = 0; i < 256; ++i) {
    const i32 source = ((i + 4) % 16 * 16) + ((i + 4) / 16) + 8;
    ASSERT_EQ(results[i], i >= 250 ? -1 : source < 205 ? source : 0) << i;
  }
}

TEST(Matrices, NeedWholePlanes) {
  const auto kernel =
      test_kernel([](Array<f32> out) { PlaneMatrix<f32>(MatrixUse::a, 4, 4).store(out, plane_pos() * 16, 4); });
  const auto launch = [&] { kernel.launch({CubeCount{1}, CubeDim{65}}, client().zeros<f32>(512)); };
  if (plane_width() == 1) {
    EXPECT_NO_THROW(launch());
  } else {
    EXPECT_THAT(refusal_of(launch), HasSubstr("a matrix needs whole planes, but the cube has 65 units"));
  }
}

}  // namespace
}  // namespace kiln::conformance
