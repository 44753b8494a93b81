// `check` as a model of a named GPU.
#include <cstdlib>

#include "tests/check/launch.hpp"

namespace kiln {
namespace {

using ::testing::Contains;
using ::testing::Each;

Client model(const char* arch) { return Client::open("check", {.modelled_gpu = arch}); }

TEST(ModelledGpu, HasThatGpusProperties) {
  using enum ir::Scalar;
  const DeviceProperties hopper = model("sm_90").properties();
  EXPECT_EQ(hopper.arch, "sm_90");
  EXPECT_EQ(hopper.plane_dim, 32);
  EXPECT_EQ(hopper.compute_units, 132);
  EXPECT_EQ(hopper.max_shared_bytes, 227 << 10);
  EXPECT_THAT(hopper.matrix_shapes, Contains(MatrixShape{16, 8, 16, f16, f32}));
  EXPECT_THAT(model("gfx942").properties().matrix_shapes, Contains(MatrixShape{16, 16, 16, bf16, f32}));
  EXPECT_EQ(model("gfx1100").properties().plane_dim, 32);
  EXPECT_GT(model("gfx900").properties().compute_units, 1);
}

TEST(ModelledGpu, RunsPlanesOf64) {
  for (const Client& client : {model("gfx942"), Client::open("interp", {.plane_dim = 64})}) {
    const Buffer<u64> out = client.zeros<u64>(128);
    const auto vote = [](Array<u64> to) {
      to[unit_pos()] = plane_ballot(unit_pos_plane() >= 60) + plane_sum(Val<u64>(1));
    };
    Kernel{"vote", vote}.launch(client, {1}, {128}, out);
    EXPECT_THAT(client.download(out), Each((u64{15} << 60) + 64));
  }
}

TEST(ModelledGpu, FindsWhatGoesWrongOnThatGpuAlone) {
  const auto verdict_on = [](const char* arch, void (*function)(Array<u32>)) {
    const Client client = model(arch);
    return error_of([&] { Kernel{"k", function}.launch(client, {1}, {64}, client.zeros<u32>(64)); });
  };
  const auto assumes_64 = +[](Array<u32> data) {
    Shared<u32> tile(64);
    tile[unit_pos()] = unit_pos();
    sync_plane();
    data[unit_pos()] = tile[63 - unit_pos()];
  };
  EXPECT_EQ(verdict_on("gfx942", assumes_64), kSound);
  EXPECT_THAT(verdict_on("sm_90", assumes_64), HasSubstr("a data race"));
  const auto takes_128_kib = +[](Array<u32> data) {
    Shared<u32> tile(32 << 10);
    tile[unit_pos()] = 1;
    data[unit_pos()] = tile[unit_pos()];
  };
  EXPECT_EQ(verdict_on("sm_90", takes_128_kib), kSound);
  EXPECT_THAT(verdict_on("gfx942", takes_128_kib), HasSubstr("limit of 65536"));
  const auto keeps_160_kb = +[](Array<u32> data) {
    Local<u32> own(40'000);
    own[data[unit_pos()]] = 1;
    data[unit_pos()] = own[data[unit_pos()]];
  };
  EXPECT_EQ(verdict_on("gfx1100", keeps_160_kb), kSound);
  EXPECT_THAT(verdict_on("gfx942", keeps_160_kb), HasSubstr("exceed the limit of 131056 on gfx942"));
}

TEST(ModelledGpu, ComesFromTheEnvironmentUnlessTheProgramChoosesItsPlanes) {
  setenv("KILN_MODELLED_GPU", "gfx942", 1);
  EXPECT_EQ(Client::open("interp").properties().plane_dim, 64);
  EXPECT_EQ(Client::open("interp", {.plane_dim = 8}).properties().arch, "");
  EXPECT_EQ(model("sm_80").properties().arch, "sm_80");
  unsetenv("KILN_MODELLED_GPU");
}

TEST(ModelledGpu, MustBeKnownAndKeepItsPlanes) {
  EXPECT_THAT(error_of([] { model("H100"); }), AllOf(HasSubstr("\"H100\""), HasSubstr("such as sm_90")));
  EXPECT_THAT(error_of([] { model("gfx1"); }), AllOf(HasSubstr("\"gfx1\""), HasSubstr("gfx942")));
  EXPECT_THAT(error_of([] { Client::open("check", {.plane_dim = 32, .modelled_gpu = "gfx942"}); }),
              HasSubstr("the planes of gfx942 have 64 units, not 32"));
  EXPECT_THAT(error_of([] { Client::open("check", {.plane_dim = 128}); }), HasSubstr("32 or 64, not 128"));
}

}  // namespace
}  // namespace kiln
