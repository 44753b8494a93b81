// When the CPU compiler gives a kernel a second copy, for the cubes away from the edges.
#include <kiln/kiln.hpp>

#include <gmock/gmock.h>

#include <cmath>

namespace kiln {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr Kernel kSines{"sines", [](Array<f32> out, Array<const f32> x, Comptime<u32> terms) {
                          Var<f32> sum = 0.F;
                          for (u32 term = 0; term < *terms; ++term) sum += sin(x[absolute_pos() + term]);
                          out[absolute_pos()] = sum;
                        }};

TEST(CpuCompiler, CopiesAKernelUnlessThatMakesItTooLargeToOptimise) {
  const Client client = Client::open("cpu");
  const Buffer<f32> out = client.empty<f32>(128);
  const Buffer<f32> x = client.upload(std::vector(400, 0.5F));
  const CpuCompiler compiler({.arch = "x86-64-v3"});
  EXPECT_THAT(kSines.compile(compiler, {64}, out, x, 1U).source, HasSubstr(".interior"));
  EXPECT_THAT(kSines.compile(compiler, {64}, out, x, 150U).source,
              testing::AllOf(Not(HasSubstr(".interior")), Not(HasSubstr("alloca"))));
  kSines.launch(client, {2}, {64}, out, x, 150U);
  EXPECT_THAT(client.download(out), testing::Each(testing::FloatNear(150 * std::sin(0.5F), 1e-3F)));
}

}  // namespace
}  // namespace kiln
