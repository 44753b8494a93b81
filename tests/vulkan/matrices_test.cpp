// On a driver with VK_KHR_cooperative_matrix, products use it, in modules that a recent validator accepts.
#include <kiln/kiln.hpp>

#include <gmock/gmock.h>

#include <cstdlib>
#include <fstream>

namespace kiln {
namespace {

template <class Input, class Sum>
void product(Array<Sum> out, Array<const Input> in) {
  PlaneMatrix<Input> a(MatrixUse::a, 16, 32);
  PlaneMatrix<Input> b(MatrixUse::b, 32, 16);
  PlaneMatrix<Sum> sum(MatrixUse::accumulator, 16, 16);
  sum.fill(1);
  for (const Val<u32> first : range(0, in.len(), 1024)) {
    a.load(in, first, 32);
    b.load(in, first + 512, 32, MatrixOrder::column_major);
    sum.multiply_add(a, b);
  }
  sum.store(out, plane_pos() * 256, 16);
}

template <class Input, class Sum>
void check_module() {
  constexpr u32 kMultiplyAdd = 4459;  // OpCooperativeMatrixMulAddKHR.
  const Client client = Client::open("vulkan");
  const DeviceProperties& device = client.properties();
  const SpirvCompiler compiler({.plane_dim = device.plane_dim, .features = {.matrix_shapes = device.matrix_shapes}});
  const std::vector<u32> words = Kernel{"product", product<Input, Sum>}
                                     .compile(compiler, {64}, client.empty<Sum>(1), client.empty<Input>(1))
                                     .repr->words;
  std::vector<u32> opcodes;
  for (std::size_t at = 5; at < words.size(); at += words[at] >> 16) opcodes.push_back(words[at] & 0xFFFF);
  EXPECT_THAT(opcodes, testing::Contains(kMultiplyAdd));

  std::ofstream("product.spv", std::ios::binary)
      .write(reinterpret_cast<const char*>(words.data()), static_cast<std::streamsize>(words.size() * sizeof(u32)));
  // NOLINTNEXTLINE(*-command-processor,*-env33-c)
  EXPECT_EQ(std::system("'" KILN_SPIRV_VAL "' --target-env vulkan1.3 product.spv"), 0);
}

TEST(VulkanMatrices, OfFloats) { check_module<f16, f32>(); }
TEST(VulkanMatrices, OfIntegers) { check_module<i8, i32>(); }

}  // namespace
}  // namespace kiln
