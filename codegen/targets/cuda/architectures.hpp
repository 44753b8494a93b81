#pragma once

#include <string>
#include <vector>

#include "codegen/back_end.hpp"

// NVIDIA's GPUs, for the `cuda` and the `nvptx` back end.
namespace kiln::codegen::cuda {

// A back end's `find`, for the architectures that kiln lists.
Target find_gpu(const BackEnd& back_end, const TargetOptions& options);

// For a GPU that its driver has described, which may be newer than any that kiln lists.
Target describe_gpu(const BackEnd& back_end, std::string arch, std::uint64_t shared_bytes);

// 90 for sm_90a.
int compute_capability(const Target& target);

// How many units a multiprocessor holds. The architecture must be a listed one.
std::uint32_t resident_units(const Target& target);

// The newest architecture that LLVM writes PTX for, up to `capability`.
int newest_architecture(int capability);

// What both back ends have, besides math functions.
bool has_instruction(const Target& target, const Operation& operation);

std::vector<ir::MatrixInstruction> matrix_instructions(const Target& target, Math math);

}  // namespace kiln::codegen::cuda
