// The box of cubes that a launch on NVIDIA or AMD lets skip their bounds checks.
#include <kiln/codegen/gpu_compiler.hpp>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cstring>

#include "codegen/back_end.hpp"
#include "tests/gpu/workloads.hpp"

namespace kiln {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;
using Grid = codegen::InteriorSearch::Grid;

class Launchable {
 public:
  template <class... Parameters>
  Launchable(void (*function)(Parameters...), CubeDim cube)
      : image_(Kernel{"k", function}
                   .compile(NvptxCompiler({.stage = codegen::Stage::loadable}), cube,
                            argument_for(std::type_identity<Parameters>{})...)
                   .repr.value()) {
    const codegen::CompileOptions options{
        .specialisation = image_.origin.specialisation, .stage = codegen::Stage::source, .launch_finds_interior = true};
    static_cast<codegen::EntryPoint&>(image_) =
        compile(*image_.origin.function, codegen::find_target("nvptx"), options).repr.entry;
  }

  [[nodiscard]] bool takes_a_box() const { return !image_.interior.steps.empty(); }

  // `numbers` has each parameter's length or value. The box is given as its first cube and its last.
  [[nodiscard]] std::string box(const std::vector<u32>& numbers, Grid grid) const {
    std::vector<std::byte> arguments(image_.arguments.bytes);
    for (const codegen::ArgumentLayout::Field& field : image_.arguments.fields) {
      if (field.kind != codegen::ArgumentLayout::Kind::address)
        std::memcpy(&arguments[field.offset], &numbers.at(field.parameter), sizeof(u32));
    }
    const auto [start, count] = image_.interior.find(arguments.data(), grid);
    if (count == Grid{}) return "empty";
    return fmt::format("{},{} to {},{}", start[0], start[1], start[0] + count[0] - 1, start[1] + count[1] - 1);
  }

 private:
  codegen::GpuImage image_;
};

TEST(InteriorBox, EndsAtTheShortestOfTheBuffersAndTheSize) {
  const Launchable saxpy(benchmarks::kernels::saxpy, {256});
  EXPECT_EQ(saxpy.box({1024, 1024, 0, 1024}, {4, 1, 1}), "0,0 to 3,0");
  EXPECT_EQ(saxpy.box({1024, 1024, 0, 1023}, {4, 1, 1}), "0,0 to 2,0");
  EXPECT_EQ(saxpy.box({1024, 767, 0, 1024}, {4, 1, 1}), "0,0 to 1,0");
  EXPECT_EQ(saxpy.box({0, 1024, 0, 1024}, {4, 1, 1}), "empty");
  // Positions wrap in this grid, so its last cubes are in bounds again, but those between are not.
  EXPECT_EQ(saxpy.box({256'000, 256'000, 0, 256'000}, {(1 << 24) + 2, 1, 1}), "0,0 to 999,0");
}

TEST(InteriorBox, LeavesOutEachEdgeOfAStencil) {
  const Launchable stencil(benchmarks::kernels::stencil, {16, 16});
  EXPECT_EQ(stencil.box({1024 * 1024, 1024 * 1024, 1024}, {64, 64, 1}), "1,1 to 62,62");
  EXPECT_EQ(stencil.box({1000 * 1000, 1000 * 1000, 1000}, {63, 63, 1}), "1,1 to 61,61");
  EXPECT_EQ(stencil.box({1024 * 1024, 1024 * 640, 1024}, {64, 64, 1}), "1,1 to 62,38");
  EXPECT_EQ(stencil.box({32 * 32, 32 * 32, 32}, {2, 2, 1}), "empty");
}

TEST(InteriorBox, CoversEveryTripOfALoop) {
  const Launchable matmul(benchmarks::kernels::matmul_register, {16, 16});
  EXPECT_EQ(matmul.box({512 * 512, 512 * 512, 512 * 512, 512}, {8, 8, 1}), "0,0 to 7,7");
  EXPECT_EQ(matmul.box({512 * 512, 512 * 512, (512 * 512) - 1, 512}, {8, 8, 1}), "0,0 to 6,7");
}

TEST(InteriorBox, FollowsARowAndAColumnOfOnePosition) {
  const Launchable rows(
      +[](Array<f32> out, Array<const f32> a, Array<const f32> b, Val<u32> width) {
        out[absolute_pos_x()] = a[absolute_pos_x() / width] * b[absolute_pos_x() % width];
      },
      {64});
  EXPECT_EQ(rows.box({64 * 100, 64, 100, 100}, {100, 1, 1}), "0,0 to 99,0");
  EXPECT_EQ(rows.box({64 * 100, 32, 100, 100}, {100, 1, 1}), "0,0 to 49,0");
  EXPECT_EQ(rows.box({64 * 100, 64, 99, 100}, {100, 1, 1}), "empty");
}

void tile_sums(Array<f32> out, Array<const f32> in, Val<u32> across, Val<u32> trips) {
  const Val<u32> row = cube_pos_x() / across;
  const Val<u32> column = cube_pos_x() - (row * across);
  Var<f32> sum = 0.F;
  for (const Val<u32> k : range(trips)) {
    for (u32 i = 0; i < 4; ++i) sum += in[(k * 64) + (column * 16) + i + unit_pos()];
  }
  out[(row * across) + column] = sum;
}

TEST(InteriorBox, IsLeftToALongKernelThatTakesItsCubeApart) { EXPECT_FALSE(Launchable(tile_sums, {16}).takes_a_box()); }

TEST(InteriorBox, IsNoParameterOfCodeThatUsersLaunch) {
  const auto all = compile_workloads(CudaCompiler({.stage = codegen::Stage::source}), Bounds::checked);
  for (const auto& [name, kernel] : all) EXPECT_THAT(kernel.source, Not(HasSubstr("interior"))) << name;
  // A long kernel has a second copy all the same, and each cube finds out for itself whether it may take that.
  const std::string& matmul = all.at("matmul_register").source;
  const std::size_t first_barrier = matmul.find("__syncthreads");
  const std::size_t loop = matmul.rfind("(u32 ", first_barrier);
  EXPECT_THAT(matmul.substr(loop, first_barrier - loop),
              ::testing::AllOf(HasSubstr("buffer1["), Not(HasSubstr("_len"))));
}

}  // namespace
}  // namespace kiln
