#include "codegen/targets/hip/architectures.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "codegen/expansions/bits.hpp"

namespace kiln::codegen::hip {
namespace {

using enum Generation;
using ir::MatrixInstruction;
using ir::Op;

struct Architecture {
  std::string_view name;
  std::uint32_t plane_dim;
  std::uint32_t shared_kibibytes;  // The most that one cube can ask for.
  Generation generation;
};

constexpr auto kArchitectures = std::to_array<Architecture>({
    {"gfx900", 64, 64, gcn5},   {"gfx906", 64, 64, gcn5},   {"gfx90c", 64, 64, gcn5},   {"gfx908", 64, 64, cdna1},
    {"gfx90a", 64, 64, cdna2},  {"gfx942", 64, 64, cdna3},  {"gfx950", 64, 160, cdna3}, {"gfx1010", 32, 64, rdna1},
    {"gfx1011", 32, 64, rdna1}, {"gfx1012", 32, 64, rdna1}, {"gfx1030", 32, 64, rdna2}, {"gfx1031", 32, 64, rdna2},
    {"gfx1032", 32, 64, rdna2}, {"gfx1033", 32, 64, rdna2}, {"gfx1034", 32, 64, rdna2}, {"gfx1035", 32, 64, rdna2},
    {"gfx1036", 32, 64, rdna2}, {"gfx1100", 32, 64, rdna3}, {"gfx1101", 32, 64, rdna3}, {"gfx1102", 32, 64, rdna3},
    {"gfx1103", 32, 64, rdna3}, {"gfx1150", 32, 64, rdna3}, {"gfx1151", 32, 64, rdna3}, {"gfx1152", 32, 64, rdna3},
    {"gfx1153", 32, 64, rdna3}, {"gfx1200", 32, 64, rdna4}, {"gfx1201", 32, 64, rdna4},
});

// DPP's patterns stay within a row of this many lanes.
constexpr std::uint32_t kRowLanes = 16;

// From AMD's manuals for each instruction set.
using Fragments = decltype(MatrixInstruction::fragments);
constexpr Fragments kMfma{"r0 r1 r2 r3 c2 c3 | c0 c1", "c0 c1 c2 c3 r2 r3 | r0 r1", "c0 c1 c2 c3 r2 r3 | r0 r1"};
constexpr Fragments kWmma11{"r0 r1 r2 r3 -- | c0 c1 c2 c3", "c0 c1 c2 c3 -- | r0 r1 r2 r3",
                            "c0 c1 c2 c3 r0 | r1 r2 r3"};
constexpr Fragments kWmma12{"r0 r1 r2 r3 c3 | c0 c1 c2", "c0 c1 c2 c3 r3 | r0 r1 r2", "c0 c1 c2 c3 r3 | r0 r1 r2"};

using enum ir::Scalar;
constexpr std::array kCdna{
    MatrixInstruction{
        {16, 16, 16, f16, f32}, kMfma, {}, "__builtin_amdgcn_mfma_f32_16x16x16f16", "llvm.amdgcn.mfma.f32.16x16x16f16"},
    MatrixInstruction{{16, 16, 16, bf16, f32},
                      kMfma,
                      {},
                      "__builtin_amdgcn_mfma_f32_16x16x16bf16_1k",
                      "llvm.amdgcn.mfma.f32.16x16x16bf16.1k"},
};
// On CDNA 2 those two take subnormal inputs and results for zero, while the instruction for f32 keeps them. It wants
// the same elements in each lane, one at a time, and is a quarter as fast.
constexpr MatrixInstruction in_f32_steps(const MatrixInstruction& whole) {
  return {whole.shape, kMfma, MatrixShape{16, 16, 4, f32, f32}, "__builtin_amdgcn_mfma_f32_16x16x4f32",
          "llvm.amdgcn.mfma.f32.16x16x4f32"};
}
constexpr std::array kRdna3{
    MatrixInstruction{{16, 16, 16, f16, f32},
                      kWmma11,
                      {},
                      "__builtin_amdgcn_wmma_f32_16x16x16_f16_w32",
                      "llvm.amdgcn.wmma.f32.16x16x16.f16"},
    MatrixInstruction{{16, 16, 16, bf16, f32},
                      kWmma11,
                      {},
                      "__builtin_amdgcn_wmma_f32_16x16x16_bf16_w32",
                      "llvm.amdgcn.wmma.f32.16x16x16.bf16"},
};
constexpr std::array kRdna4{
    MatrixInstruction{
        kRdna3[0].shape, kWmma12, {}, "__builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12", kRdna3[0].intrinsic},
    MatrixInstruction{
        kRdna3[1].shape, kWmma12, {}, "__builtin_amdgcn_wmma_f32_16x16x16_bf16_w32_gfx12", kRdna3[1].intrinsic},
};

// The limits are for a whole plane, and follow from the width of the WAVESIZE field in COMPUTE_TMPRING_SIZE. Those of
// an unlisted GPU are left to its compiler.
std::uint64_t unit_local_bytes(Generation generation, std::uint32_t plane_dim) {
  if (generation == unknown) return UINT64_MAX;
  const std::uint32_t plane_bytes = generation == rdna4   ? 256 * ((1 << 18) - 1)
                                    : generation == rdna3 ? 256 * ((1 << 15) - 1)
                                                          : 1024 * ((1 << 13) - 1);
  return plane_bytes / plane_dim;
}

}  // namespace

Target find_gpu(const BackEnd& back_end, const TargetOptions& options) {
  const std::string arch = options.arch.empty() ? "gfx90a" : options.arch;
  const auto* known = std::ranges::find(kArchitectures, arch, &Architecture::name);
  if (known == kArchitectures.end()) {
    throw Error(fmt::format("unknown architecture {:?}; the choices are {}", arch,
                            fmt::join(std::views::transform(kArchitectures, &Architecture::name), ", ")));
  }
  Target target = describe_gpu(back_end, arch, known->plane_dim, std::uint64_t{known->shared_kibibytes} << 10);
  check_only_plane_dim(options, target);
  return target;
}

Target describe_gpu(const BackEnd& back_end, std::string arch, std::uint32_t plane_dim, std::uint64_t shared_bytes) {
  Target target{.back_end = &back_end, .name = arch, .arch = std::move(arch), .plane_dim = plane_dim};
  const Generation generation = generation_of(target);
  target.limits = {.shared_bytes = shared_bytes,
                   .separate_shared_bytes = 48 << 10,
                   .unit_local_bytes = unit_local_bytes(generation, plane_dim),
                   .argument_bytes = 4096};
  target.features = {.float16 = true,
                     .shuffle_row_lanes = generation == unknown ? 0 : kRowLanes,
                     .divides_exactly = true,
                     .keeps_subnormals = true,
                     .cubes_make_progress = true,
                     .segment_bytes = 64};
  for (const MatrixInstruction& instruction : matrix_instructions(target, Math::standard))
    target.features.matrix_shapes.push_back(instruction.shape);
  target.workarounds = {.waits_at_branches = true, .loses_fine_grained_atomics = true};
  return target;
}

Generation generation_of(const Target& target) {
  const auto* known = std::ranges::find(kArchitectures, target.arch, &Architecture::name);
  return known == kArchitectures.end() ? unknown : known->generation;
}

// The numbers are from "Data Parallel Primitives" and "DS_SWIZZLE_B32" in AMD's manuals.
std::optional<std::uint32_t> lane_pattern(const Target& target, ir::Op op, std::uint64_t amount) {
  const Generation generation = generation_of(target);
  if (generation == unknown) return {};
  if (op != ir::Op::plane_shuffle_xor) {
    // RDNA has dropped `wave_shr:1` and `wave_shl:1`, the only shifts that cross rows.
    if (amount != 1 || generation >= rdna1) return {};
    return op == ir::Op::plane_shuffle_up ? 0x138 : 0x130;
  }
  const auto mask = static_cast<std::uint32_t>(amount);
  if (amount < 4) return mask | ((1 ^ mask) << 2) | ((2 ^ mask) << 4) | ((3 ^ mask) << 6);  // `quad_perm`.
  if (amount == 7) return 0x141;                                                            // `row_half_mirror`.
  if (amount == 8) return 0x128;                                                            // `row_ror:8`.
  if (amount == 15) return 0x140;                                                           // `row_mirror`.
  // The other masks within a row are two of those in turn, which is faster than one swizzle.
  if (amount < kRowLanes || amount >= 32) return {};
  return (mask << 10) | 0x1f;
}

bool has_instruction(const Target& target, const Operation& operation) {
  const Op op = operation.op;
  if (info(op).form == ir::Form::shuffle) return operation.amount && lane_pattern(target, op, *operation.amount);
  if (operation.type.scalar == f16)
    return op == Op::cast || op == Op::add || op == Op::sub || op == Op::mul || op == Op::fma;
  if (ir::is_bit_operation(op)) return operation.type.width() == 64;
  return op == Op::atomic_add || op == Op::atomic_sub;
}

std::vector<MatrixInstruction> matrix_instructions(const Target& target, Math math) {
  switch (generation_of(target)) {
    case cdna1: return {kCdna[0]};
    case cdna2:
      if (math != Math::fast) return {in_f32_steps(kCdna[0]), in_f32_steps(kCdna[1])};
      [[fallthrough]];
    case cdna3: return {kCdna.begin(), kCdna.end()};
    case rdna3: return {kRdna3.begin(), kRdna3.end()};
    case rdna4: return {kRdna4.begin(), kRdna4.end()};
    default: return {};
  }
}

}  // namespace kiln::codegen::hip
