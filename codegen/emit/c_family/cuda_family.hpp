#pragma once

#include <string>
#include <string_view>

#include "codegen/emit/c_family/source_parts.hpp"

// What CUDA C++ and HIP C++ have in common. In both, a small float is an `unsigned short` with its bits.
namespace kiln::codegen::c_family::cuda_family {

// The rows that both dialects have.
std::span<const Spelling> spellings();

// NVIDIA's atomic addition takes subnormals for zero, and so does that of AMD's CDNA 2. Beside a term of 2^-100 or more
// they would be rounded away, and the sum cannot be one, so only smaller terms need the loop.
inline constexpr std::string_view kAddKeepingSubnormals = R"(template <float (*kAdd)(float*, float)>
__device__ inline float keeping_subnormals(float* place, float term) {{
  if (!(fabsf(term) < 0x1p-100f)) return kAdd(place, term);
  for (unsigned old = *(volatile unsigned*)place;;) {{
    const unsigned sum = __float_as_uint(__uint_as_float(old) + term);
    const unsigned seen = sum == old ? old : atomicCAS((unsigned*)place, old, sum);
    if (seen == old) return __uint_as_float(old);
    old = seen;
  }}
}})";

// A dialect's `frame`. The kernel's body starts with `opening`.
std::string frame(const SourceParts& parts, std::string opening);

// `pattern` for each of `count` numbers from `first`, with commas between.
std::string listed(std::string_view pattern, std::size_t count, std::size_t first = 0);

std::string_view type_name(ir::Type type);

// The definitions of a dialect's `small_float` and `matrix_product`, around their `body`.
std::string scalar_function(std::string_view name, ir::Op op, ir::Type from, ir::Type to, std::string_view body);
std::string matrix_function(std::string_view name, const ir::MatrixInstruction& instruction, FragmentSizes sizes,
                            std::string_view body);

}  // namespace kiln::codegen::c_family::cuda_family
