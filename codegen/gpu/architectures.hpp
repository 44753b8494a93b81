#pragma once

#include <kiln/codegen/gpu_compiler.hpp>
#include <kiln/ir/op.hpp>

#include <cstdint>
#include <optional>

namespace kiln::codegen {

// AMD's instruction sets. Their numbers say little: gfx1250 shares neither RDNA 4's matrix instructions nor its
// registers. So a GPU that is not listed by name is `unknown`, and gets only what all of them have.
enum class AmdGeneration : std::uint8_t { unknown, gcn5, cdna1, cdna2, cdna3, rdna1, rdna2, rdna3, rdna4 };

AmdGeneration amd_generation(const GpuTarget& target);

// 90 for sm_90a. 0 for AMD.
int compute_capability(const GpuTarget& target);

// AMD's GPUs can move values between lanes in fixed patterns that need no address. One kind, DPP, is a modifier of an
// arithmetic instruction and costs next to nothing. The other, `ds_swizzle_b32`, reaches further. This gives the
// number by which the instruction set names a relative shuffle by `amount`, if it has one. Numbers below
// `kFirstSwizzle` are DPP controls.
std::optional<std::uint32_t> amd_lane_pattern(AmdGeneration generation, ir::Op op, std::uint64_t amount);
inline constexpr std::uint32_t kFirstSwizzle = 0x200;

// DPP's patterns stay within a row of this many lanes.
inline constexpr std::uint32_t kAmdRowLanes = 16;

}  // namespace kiln::codegen
