// CUDA C++ and HIP C++.
#include <fmt/format.h>

#include "c_family/source_parts.hpp"

namespace kiln::codegen::c_family {
namespace {

using enum ir::Op;

constexpr Set<ir::Op> kLibrary{abs,   min,   max,   fma,   sqrt, rsqrt, floor, ceil, round, trunc, exp,     expm1, log,
                               log1p, pow,   sin,   cos,   tan,  atan2, tanh,  erf,  erfc,  asin,  acos,    atan,  sinh,
                               cosh,  asinh, acosh, atanh, exp2, log2,  log10, cbrt, hypot, fmod,  copysign};
constexpr Scalars kUnsignedLong{ir::Scalar::u64};

constexpr auto kFamily = std::to_array<Spelling>({
    {{div}, kFloat, "__fdividef({all})", "", Math::fast},
    {{exp, log, sin, cos}, kFloat, "__{name}f({0})", "", Math::fast},
    {kLibrary, kFloat, "{name}f({all})"},
    {kLibrary, kDouble, "{name}({all})"},
    {{is_nan, is_inf}, kReals, "{name}({0})"},

    {{bitcast}, kFloat, "__uint_as_float({0})"},
    {{bitcast}, kDouble, "__longlong_as_double({0})"},
    {{bitcast}, kInts, "__float_as_uint({0})"},
    {{bitcast}, kLongs, "{U}(__double_as_longlong({0}))"},

    {{abs}, kSigned, "wrapping_abs({0})", R"(template <class T>
__device__ inline T wrapping_abs(T value) {{ return value < 0 ? T(0ull - value) : value; }})"},
    {{min}, kInts | kLongs, "min({all})"},
    {{max}, kInts | kLongs, "max({all})"},
    {{mul_hi}, {ir::Scalar::i32}, "__mulhi({all})"},
    {{mul_hi}, {ir::Scalar::u32}, "__umulhi({all})"},
    {{mul_hi}, {ir::Scalar::i64}, "__mul64hi({all})"},
    {{mul_hi}, kUnsignedLong, "__umul64hi({all})"},
    {{popcount}, kInts, "{T}(__popc({0}))"},
    {{popcount}, kLongs, "{T}(__popcll({0}))"},
    {{leading_zeros}, kInts, "{T}(__clz({0}))"},
    {{leading_zeros}, kLongs, "{T}(__clzll({0}))"},
    {{trailing_zeros}, kInts, "{T}(__clz(__brev({0})))"},
    {{trailing_zeros}, kLongs, "{T}(__clzll(__brevll({0})))"},
    {{reverse_bits}, kInts, "{T}(__brev({0}))"},
    {{reverse_bits}, kLongs, "{T}(__brevll({0}))"},

    {{atomic_add}, kInts | kUnsignedLong | kReals, "atomicAdd({all})"},
    {{atomic_min}, kInts | kLongs, "atomicMin({all})"},
    {{atomic_max}, kInts | kLongs, "atomicMax({all})"},
    {{atomic_and}, kInts | kUnsignedLong, "atomicAnd({all})"},
    {{atomic_or}, kInts | kUnsignedLong, "atomicOr({all})"},
    {{atomic_xor}, kInts | kUnsignedLong, "atomicXor({all})"},
    {{atomic_swap}, kInts | kUnsignedLong, "atomicExch({all})"},
    {{atomic_compare_swap}, kInts | kUnsignedLong, "atomicCAS({all})"},

    {{unit_pos}, kInts, "threadIdx.{axis}"},
    {{cube_pos}, kInts, "blockIdx.{axis}"},
    {{cube_count}, kInts, "gridDim.{axis}"},
    {{sync_cube}, kNoValue, "__syncthreads()"},
    {{fence_cube}, kNoValue, "__threadfence_block()"},
    {{fence_device}, kNoValue, "__threadfence()"},
});

constexpr auto kOnlyCuda = std::to_array<Spelling>({
    // kiln has already fused what may be fused, and NVIDIA's compilers never fuse these.
    {{mul}, kFloat, "__fmul_rn({all})"},
    {{mul}, kDouble, "__dmul_rn({all})"},
    // The hardware's addition takes subnormals for zero. Beside a term of 2^-100 or more they would be rounded away,
    // and the sum cannot be one, so only smaller terms need the loop.
    {{atomic_add}, kFloat, "atomicAdd({all})", "", Math::fast},
    {{atomic_add}, kFloat, "atomic_add({all})", R"(__device__ inline float atomic_add(float* place, float term) {{
  if (!(fabsf(term) < 0x1p-100f)) return atomicAdd(place, term);
  for (unsigned old = *(volatile unsigned*)place;;) {{
    const unsigned sum = __float_as_uint(__uint_as_float(old) + term);
    const unsigned seen = sum == old ? old : atomicCAS((unsigned*)place, old, sum);
    if (seen == old) return __uint_as_float(old);
    old = seen;
  }}
}})"},
    {{packed_dot}, kInts, "__dp4a({all})"},
    {{plane_ballot},
     kBools,
     "plane_ballot({0})",
     "__device__ inline unsigned long long plane_ballot(bool vote) {{ return __ballot_sync({mask}, vote); }}"},
    {{plane_shuffle, plane_broadcast}, kWords, "plane_shuffle<{T}>({all})", R"(template <class T>
__device__ inline T plane_shuffle(T value, unsigned lane) {{ return __shfl_sync({mask}, value, lane); }})"},
    {{sync_plane}, kNoValue, "sync_plane()", "__device__ inline void sync_plane() {{ __syncwarp({mask}); }}"},
});

constexpr auto kOnlyHip = std::to_array<Spelling>({
    {{plane_ballot},
     kBools,
     "plane_ballot({0})",
     "__device__ inline unsigned long long plane_ballot(bool vote) {{ return __ballot(vote); }}"},
    {{plane_shuffle, plane_broadcast}, kWords, "plane_shuffle<{T}>({all})", R"(template <class T>
__device__ inline T plane_shuffle(T value, unsigned lane) {{ return __shfl(value, lane); }})"},
    {{sync_plane}, kNoValue, "sync_plane()", R"(#ifndef KILN_OWN_BUILTINS
__device__ inline void sync_plane() {{
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}}
#endif)"},
});

std::string frame(const SourceParts& parts, std::string opening) {
  const GpuKernel& kernel = parts.kernel;
  const auto declare = [&](const Parameter& parameter) {
    if (parameter.kind != ArgumentLayout::Kind::address) return fmt::format("{} {}", parameter.type, parameter.name);
    return fmt::format("{}* {}{}", parameter.type,
                       kernel.arrays[parameter.resource].is_restricted ? "__restrict__ " : "", parameter.name);
  };
  const CubeDim block = kernel.function.cube_dim;
  if (kernel.shared_block)
    opening += "  extern __shared__ __attribute__((aligned(16))) unsigned char shared_memory[];\n";
  return fmt::format(
      "// For {}, in blocks of ({}, {}, {}){}.\n\n{}extern \"C\" __global__ void __launch_bounds__({}) {}({}{}) "
      "{{\n{}{}}}\n",
      kernel.profile.name, block.x, block.y, block.z,
      kernel.shared_block ? fmt::format(" with {} bytes of dynamic shared memory", kernel.shared_bytes) : "",
      parts.prelude.text(), block.units(), kernel.symbol, parts.parameters.empty() ? "" : "\n    ",
      fmt::join(parts.lines(declare, ", "), ",\n    "), opening, parts.body);
}

}  // namespace

constexpr Dialect kCuda{
    .spellings = kOnlyCuda,
    .family_spellings = kFamily,
    .has_short_type_names = false,
    .shared_storage = "__shared__ ",
    .frame = [](const SourceParts& parts) { return frame(parts, ""); },
    .small_float = small_float_in_ptx,
    .matrix_product = matrix_product_in_ptx,
};

constexpr Dialect kHip{
    .spellings = kOnlyHip,
    .family_spellings = kFamily,
    .has_short_type_names = false,
    .shared_storage = "__shared__ ",
    .frame = [](const SourceParts& parts) { return frame(parts, "  #pragma clang fp contract(off)\n"); },
    .small_float = small_float_in_hip,
    .matrix_product = matrix_product_in_hip,
};

}  // namespace kiln::codegen::c_family
