#include "codegen/targets/cuda/architectures.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "codegen/expansions/bits.hpp"

namespace kiln::codegen::cuda {
namespace {

using ir::MatrixInstruction;
using ir::Op;

struct Architecture {
  std::string_view name;
  std::uint32_t shared_kibibytes;  // The most that one cube can ask for.
  std::uint32_t resident_units;    // On one multiprocessor.
};

// Oldest first.
constexpr auto kArchitectures = std::to_array<Architecture>({
    {"sm_70", 96, 2048},
    {"sm_75", 64, 1024},
    {"sm_80", 163, 2048},
    {"sm_86", 99, 1536},
    {"sm_87", 163, 1536},
    {"sm_89", 99, 1536},
    {"sm_90", 227, 2048},
    {"sm_90a", 227, 2048},
    {"sm_100", 227, 2048},
    {"sm_103", 227, 2048},
    {"sm_110", 227, 1536},
    {"sm_120", 99, 1536},
    {"sm_121", 99, 1536},
});

// From "Matrix Fragments for mma.m16n8k16" in the PTX manual.
using Fragments = decltype(MatrixInstruction::fragments);
constexpr Fragments kMmaHalves{"c1 c2 r0 r1 r2 | c0 r3 c3", "r1 r2 c0 c1 c2 | r0 r3", "c1 c2 r0 r1 r2 | c0 r3"};
constexpr Fragments kMmaBytes{"c2 c3 r0 r1 r2 | c0 c1 r3", "r2 r3 c0 c1 c2 | r0 r1", kMmaHalves[2]};

using enum ir::Scalar;
constexpr std::array kAmpere{
    MatrixInstruction{{16, 8, 16, f16, f32},
                      kMmaHalves,
                      {},
                      "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32",
                      "llvm.nvvm.mma.m16n8k16.row.col.f32.f32"},
    MatrixInstruction{{16, 8, 16, bf16, f32},
                      kMmaHalves,
                      {},
                      "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32",
                      "llvm.nvvm.mma.m16n8k16.row.col.bf16"},
    MatrixInstruction{{16, 8, 16, i8, i32},
                      kMmaBytes,
                      {},
                      "mma.sync.aligned.m16n8k16.row.col.s32.s8.s8.s32",
                      "llvm.nvvm.mma.m16n8k16.row.col.s8"},
    MatrixInstruction{{16, 8, 16, u8, u32},
                      kMmaBytes,
                      {},
                      "mma.sync.aligned.m16n8k16.row.col.s32.u8.u8.s32",
                      "llvm.nvvm.mma.m16n8k16.row.col.u8"},
};
int capability_of(std::string_view arch) { return std::stoi(std::string(arch.substr(3))); }

}  // namespace

Target find_gpu(const BackEnd& back_end, const TargetOptions& options) {
  const std::string arch = options.arch.empty() ? "sm_80" : options.arch;
  const auto* known = std::ranges::find(kArchitectures, arch, &Architecture::name);
  if (known == kArchitectures.end()) {
    throw Error(fmt::format("unknown architecture {:?}; the choices are {}", arch,
                            fmt::join(std::views::transform(kArchitectures, &Architecture::name), ", ")));
  }
  Target target = describe_gpu(back_end, arch, std::uint64_t{known->shared_kibibytes} << 10);
  check_only_plane_dim(options, target);
  return target;
}

Target describe_gpu(const BackEnd& back_end, std::string arch, std::uint64_t shared_bytes) {
  Target target{.back_end = &back_end,
                .name = arch,
                .arch = std::move(arch),
                .plane_dim = 32,
                .limits = {.shared_bytes = shared_bytes,
                           .separate_shared_bytes = 48 << 10,
                           .unit_local_bytes = 512 << 10,
                           .argument_bytes = 4096},
                .features = {.float16 = true,
                             .divides_exactly = true,
                             .keeps_subnormals = true,
                             .has_one_nan = true,
                             .cubes_make_progress = true}};
  for (const MatrixInstruction& instruction : matrix_instructions(target, Math::standard))
    target.features.matrix_shapes.push_back(instruction.shape);
  return target;
}

int compute_capability(const Target& target) { return capability_of(target.arch); }

std::uint32_t resident_units(const Target& target) {
  return std::ranges::find(kArchitectures, target.arch, &Architecture::name)->resident_units;
}

int newest_architecture(int capability) {
  int newest = 0;
  for (const Architecture& known : kArchitectures) {
    if (capability_of(known.name) <= capability) newest = capability_of(known.name);
  }
  if (newest == 0)
    throw Error(fmt::format("the GPU is sm_{}, and kiln needs {}", capability, kArchitectures.front().name));
  return newest;
}

bool has_instruction(const Target& target, const Operation& operation) {
  const Op op = operation.op;
  const ir::Type type = operation.type;
  if (info(op).form == ir::Form::shuffle) return true;
  if (op == Op::plane_sum || op == Op::plane_min || op == Op::plane_max)
    return (type == ir::kI32 || type == ir::kU32) && compute_capability(target) >= 80;
  if (type.scalar == bf16) return (op == Op::cast || op == Op::fma) && compute_capability(target) >= 80;
  if (type.scalar == f16) return op == Op::cast || op == Op::add || op == Op::sub || op == Op::mul || op == Op::fma;
  if (ir::is_bit_operation(op)) return type.width() == 64;
  return op == Op::atomic_add || op == Op::atomic_sub || op == Op::packed_dot;
}

std::vector<MatrixInstruction> matrix_instructions(const Target& target, Math /*math*/) {
  if (compute_capability(target) < 80) return {};
  return {kAmpere.begin(), kAmpere.end()};
}

}  // namespace kiln::codegen::cuda
