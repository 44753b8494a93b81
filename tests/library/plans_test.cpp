// Whether the library's plans give a large GPU enough cubes. No kernel runs.
#include "tests/library/support.hpp"

namespace kiln::library::test {
namespace {

u64 cubes_in(CubeCount count) { return u64{count.x} * count.y * count.z; }

template <class T>
detail::MatmulPlan::Launch first_choice(const Client& gpu, u64 side) {
  const TensorHandle<T> factor{gpu.empty<T>(side * side), {side, side}};
  const TensorHandle<f32> out{gpu.empty<f32>(side * side), {side, side}};
  detail::MatmulPlan::Launch chosen{};
  const auto note = [&](const detail::MatmulPlan& plan, const auto& /*launch*/) {
    chosen = plan.launch(plan.tiles()[0]);
  };
  detail::with_product(gpu, "matmul", note, factor, factor, out, detail::Unchanged{});
  return chosen;
}

class Plans : public testing::TestWithParam<const char*> {
 protected:
  Client gpu_ = Client::open("interp", {.modelled_gpu = GetParam()});
  u32 compute_units_ = gpu_.properties().compute_units;
};

INSTANTIATE_TEST_SUITE_P(Gpus, Plans, testing::Values("sm_90", "gfx942", "gfx1100"));

TEST_P(Plans, CutASmallProductFinelyAndALargeOneCoarsely) {
  EXPECT_GE(cubes_in(first_choice<f32>(gpu_, 512).count), compute_units_ * 2 / 3);
  EXPECT_GE(cubes_in(first_choice<f16>(gpu_, 512).count), compute_units_ * 2 / 3);
  EXPECT_GE(first_choice<f32>(gpu_, 4096).shape.tile.block_columns(), 128);
  EXPECT_TRUE(first_choice<f16>(gpu_, 4096).shape.tile.has_matrices);
}

TEST_P(Plans, CutRowsIntoPiecesOnlyWhereThereAreFew) {
  const auto plan_for = [&](u64 rows, u64 length) {
    const std::vector<u64> shape{rows, length};
    const detail::Operand in{
        .shape = shape, .strides = TensorDims(shape).dense_strides(), .buffer_size = rows * length};
    return detail::RowPlan(detail::DeviceModel(gpu_), detail::Space::along(1, {&in, 1}));
  };
  EXPECT_GE(cubes_in(plan_for(16, 128'000).geometry.count), compute_units_);
  EXPECT_GE(cubes_in(plan_for(1, 4'000'000).geometry.count), compute_units_);
  EXPECT_EQ(plan_for(1024, 128'000).pieces, 1);
}

}  // namespace
}  // namespace kiln::library::test
