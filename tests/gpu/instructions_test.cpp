// Matrices, small floats and packed dot products become the GPUs' own instructions.
#include <kiln/kiln.hpp>

#include <gmock/gmock.h>

#include "codegen/targets/cuda/toolkit.hpp"
#include "codegen/targets/hip/hiprtc.hpp"

namespace kiln {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

template <class Input, class Sum>
void product(Array<Sum> out, Array<const Input> in) {
  PlaneMatrix<Input> a(MatrixUse::a, 16, 16);
  PlaneMatrix<Input> b(MatrixUse::b, 16, 16);
  PlaneMatrix<Sum> sum(MatrixUse::accumulator, 16, 16);
  a.load(in, 0, 16);
  b.load(in, 256, 16);
  sum.multiply_add(a, b);
  sum.store(out, 0, 16);
}

template <class C, class Out, class In>
CompiledKernel<C> compile(void (*function)(Array<Out>, Array<const In>), const char* arch) {
  const Client host = Client::open("interp");
  return Kernel{"k", function}.compile(C({arch, C::Stage::loadable}), {64}, host.empty<Out>(1), host.empty<In>(1));
}

// Both routes' PTX, which must also assemble.
template <class Out, class In>
void expect_in_ptx(void (*function)(Array<Out>, Array<const In>), const char* arch, const auto& matcher) {
  for (const std::string& ptx :
       {compile<CudaCompiler>(function, arch).repr->bytes, compile<NvptxCompiler>(function, arch).repr->bytes}) {
    EXPECT_THAT(ptx, matcher);
    EXPECT_THAT(codegen::cuda::assemble_ptx(ptx, arch), testing::StartsWith("\177ELF"));
  }
}

TEST(Instructions, NvidiaMultipliesMatricesInTensorCores) {
  expect_in_ptx(product<f16, f32>, "sm_80", HasSubstr("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"));
  expect_in_ptx(product<bf16, f32>, "sm_90", HasSubstr("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32"));
  expect_in_ptx(product<i8, i32>, "sm_90", HasSubstr("mma.sync.aligned.m16n8k16.row.col.s32.s8.s8.s32"));
  expect_in_ptx(product<u8, u32>, "sm_80", HasSubstr("mma.sync.aligned.m16n8k16.row.col.s32.u8.u8.s32"));
  expect_in_ptx(product<f16, f32>, "sm_75", AllOf(Not(HasSubstr("mma.")), HasSubstr("shfl.")));
}

TEST(Instructions, NvidiaHasHalvesAndPackedDotProducts) {
  expect_in_ptx(+[](Array<f16> out, Array<const f16> in) { out[0] = in[0] + in[1]; }, "sm_80", HasSubstr("add.rn.f16"));
  expect_in_ptx(
      +[](Array<i32> out, Array<const i32> in) { out[0] = packed_dot(in[0], in[1], in[2]); }, "sm_80",
      HasSubstr("dp4a.s32.s32"));
}

TEST(Instructions, AmdMultipliesMatricesWithMfmaOrWmma) {
  for (const auto& [arch, kind] :
       {std::pair{"gfx908", "mfma"}, {"gfx942", "mfma"}, {"gfx1100", "wmma"}, {"gfx1201", "wmma"}}) {
    const std::string name = std::string(kind) + "_f32_16x16x16";
    EXPECT_THAT(compile<AmdgpuCompiler>(product<f16, f32>, arch).source, HasSubstr("v_" + name)) << arch;
    EXPECT_THAT(compile<HipCompiler>(product<f16, f32>, arch).source, HasSubstr("__builtin_amdgcn_" + name)) << arch;
  }
  EXPECT_THAT(compile<AmdgpuCompiler>(product<bf16, f32>, "gfx1201").source, HasSubstr("v_wmma_f32_16x16x16_bf16"));
  EXPECT_THAT(compile<HipCompiler>(product<bf16, f32>, "gfx1201").source, HasSubstr("wmma_f32_16x16x16_bf16"));
}

}  // namespace
}  // namespace kiln
