#include "codegen/gpu/matrix_units.hpp"

#include "codegen/gpu/architectures.hpp"

namespace kiln::codegen {
namespace {

using enum ir::Scalar;
using Fragments = std::array<std::string_view, 3>;

// From "Matrix Fragments for mma.m16n8k16" in the PTX manual, and from AMD's manuals for each instruction set.
constexpr Fragments kMmaHalves{"c1 c2 r0 r1 r2 | c0 r3 c3", "r1 r2 c0 c1 c2 | r0 r3", "c1 c2 r0 r1 r2 | c0 r3"};
constexpr Fragments kMmaBytes{"c2 c3 r0 r1 r2 | c0 c1 r3", "r2 r3 c0 c1 c2 | r0 r1", kMmaHalves[2]};
constexpr Fragments kMfma{"r0 r1 r2 r3 c2 c3 | c0 c1", "c0 c1 c2 c3 r2 r3 | r0 r1", "c0 c1 c2 c3 r2 r3 | r0 r1"};
constexpr Fragments kWmma11{"r0 r1 r2 r3 -- | c0 c1 c2 c3", "c0 c1 c2 c3 -- | r0 r1 r2 r3",
                            "c0 c1 c2 c3 r0 | r1 r2 r3"};
constexpr Fragments kWmma12{"r0 r1 r2 r3 c3 | c0 c1 c2", "c0 c1 c2 c3 r3 | r0 r1 r2", "c0 c1 c2 c3 r3 | r0 r1 r2"};

constexpr std::array kAmpere{
    MatrixUnit{{{16, 8, 16, f16, f32}, kMmaHalves},
               "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32",
               "llvm.nvvm.mma.m16n8k16.row.col.f32.f32"},
    MatrixUnit{{{16, 8, 16, bf16, f32}, kMmaHalves},
               "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32",
               "llvm.nvvm.mma.m16n8k16.row.col.bf16"},
    MatrixUnit{{{16, 8, 16, i8, i32}, kMmaBytes},
               "mma.sync.aligned.m16n8k16.row.col.s32.s8.s8.s32",
               "llvm.nvvm.mma.m16n8k16.row.col.s8"},
    MatrixUnit{{{16, 8, 16, u8, u32}, kMmaBytes},
               "mma.sync.aligned.m16n8k16.row.col.s32.u8.u8.s32",
               "llvm.nvvm.mma.m16n8k16.row.col.u8"},
};
constexpr std::array kCdna{
    MatrixUnit{
        {{16, 16, 16, f16, f32}, kMfma}, "__builtin_amdgcn_mfma_f32_16x16x16f16", "llvm.amdgcn.mfma.f32.16x16x16f16"},
    MatrixUnit{{{16, 16, 16, bf16, f32}, kMfma},
               "__builtin_amdgcn_mfma_f32_16x16x16bf16_1k",
               "llvm.amdgcn.mfma.f32.16x16x16bf16.1k"},
};
// On CDNA 2 those two take subnormal inputs and results for zero, while the instruction for f32 keeps them. It wants
// the same elements in each lane, one at a time, and is a quarter as fast.
constexpr MatrixUnit in_f32_steps(const MatrixUnit& unit) {
  return {{unit.instruction.shape, kMfma, MatrixShape{16, 16, 4, f32, f32}},
          "__builtin_amdgcn_mfma_f32_16x16x4f32",
          "llvm.amdgcn.mfma.f32.16x16x4f32"};
}
constexpr std::array kRdna3{
    MatrixUnit{{{16, 16, 16, f16, f32}, kWmma11},
               "__builtin_amdgcn_wmma_f32_16x16x16_f16_w32",
               "llvm.amdgcn.wmma.f32.16x16x16.f16"},
    MatrixUnit{{{16, 16, 16, bf16, f32}, kWmma11},
               "__builtin_amdgcn_wmma_f32_16x16x16_bf16_w32",
               "llvm.amdgcn.wmma.f32.16x16x16.bf16"},
};
constexpr std::array kRdna4{
    MatrixUnit{{kRdna3[0].instruction.shape, kWmma12},
               "__builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12",
               kRdna3[0].intrinsic},
    MatrixUnit{{kRdna3[1].instruction.shape, kWmma12},
               "__builtin_amdgcn_wmma_f32_16x16x16_bf16_w32_gfx12",
               kRdna3[1].intrinsic},
};

}  // namespace

std::vector<MatrixUnit> matrix_units(const GpuTarget& target, Math math) {
  if (compute_capability(target) >= 80) return {kAmpere.begin(), kAmpere.end()};
  switch (amd_generation(target)) {
    case AmdGeneration::cdna1: return {kCdna[0]};
    case AmdGeneration::cdna2:
      if (math != Math::fast) return {in_f32_steps(kCdna[0]), in_f32_steps(kCdna[1])};
      [[fallthrough]];
    case AmdGeneration::cdna3: return {kCdna.begin(), kCdna.end()};
    case AmdGeneration::rdna3: return {kRdna3.begin(), kRdna3.end()};
    case AmdGeneration::rdna4: return {kRdna4.begin(), kRdna4.end()};
    default: return {};
  }
}

std::vector<MatrixShape> matrix_shapes(const GpuTarget& target) {
  std::vector<MatrixShape> shapes;
  for (const MatrixUnit& unit : matrix_units(target, Math::standard)) shapes.push_back(unit.instruction.shape);
  return shapes;
}

}  // namespace kiln::codegen
