#pragma once

#include <optional>
#include <string>
#include <vector>

#include "codegen/back_end.hpp"

// AMD's GPUs, for the `hip` and the `amdgpu` back end.
namespace kiln::codegen::hip {

// A back end's `find`, for the architectures that kiln lists.
Target find_gpu(const BackEnd& back_end, const TargetOptions& options);

// For a GPU that its driver has described, which may be one that kiln does not list.
Target describe_gpu(const BackEnd& back_end, std::string arch, std::uint32_t plane_dim, std::uint64_t shared_bytes);

// AMD's instruction sets. Their numbers say little: gfx1250 shares neither RDNA 4's matrix instructions nor its
// registers. So a GPU that is not listed by name is `unknown`, and gets only what all of them have.
enum class Generation : std::uint8_t { unknown, gcn5, cdna1, cdna2, cdna3, rdna1, rdna2, rdna3, rdna4 };

Generation generation_of(const Target& target);

// AMD's GPUs can move values between lanes in fixed patterns that need no address. One kind, DPP, is a modifier of an
// arithmetic instruction and costs next to nothing. The other, `ds_swizzle_b32`, reaches further. This gives the
// number by which the instruction set names a relative shuffle by `amount`, if it has one. Numbers below
// `kFirstSwizzle` are DPP controls.
std::optional<std::uint32_t> lane_pattern(const Target& target, ir::Op op, std::uint64_t amount);
inline constexpr std::uint32_t kFirstSwizzle = 0x200;

// What both back ends have, besides math functions.
bool has_instruction(const Target& target, const Operation& operation);

std::vector<ir::MatrixInstruction> matrix_instructions(const Target& target, Math math);

}  // namespace kiln::codegen::hip
