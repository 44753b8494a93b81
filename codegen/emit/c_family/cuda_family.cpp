// CUDA C++ and HIP C++.
#include <fmt/format.h>

#include "codegen/emit/c_family/source_parts.hpp"
#include <fmt/ranges.h>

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

// NVIDIA's atomic addition takes subnormals for zero, and so does that of AMD's CDNA 2. Beside a term of 2^-100 or more
// they would be rounded away, and the sum cannot be one, so only smaller terms need the loop.
constexpr std::string_view kAddKeepingSubnormals = R"(template <float (*kAdd)(float*, float)>
__device__ inline float keeping_subnormals(float* place, float term) {{
  if (!(fabsf(term) < 0x1p-100f)) return kAdd(place, term);
  for (unsigned old = *(volatile unsigned*)place;;) {{
    const unsigned sum = __float_as_uint(__uint_as_float(old) + term);
    const unsigned seen = sum == old ? old : atomicCAS((unsigned*)place, old, sum);
    if (seen == old) return __uint_as_float(old);
    old = seen;
  }}
}})";

constexpr auto kOnlyCuda = std::to_array<Spelling>({
    // kiln has already fused what may be fused, and NVIDIA's compilers never fuse these.
    {{mul}, kFloat, "__fmul_rn({all})"},
    {{mul}, kDouble, "__dmul_rn({all})"},
    {{atomic_add}, kFloat, "atomicAdd({all})", "", Math::fast},
    {{atomic_add}, kFloat, "keeping_subnormals<atomicAdd>({all})", kAddKeepingSubnormals},
    {{packed_dot}, kInts, "__dp4a({all})"},
    {{plane_ballot},
     kBools,
     "plane_ballot({0})",
     "__device__ inline unsigned long long plane_ballot(bool vote) {{ return __ballot_sync({mask}, vote); }}"},
    {{plane_shuffle, plane_broadcast}, kWords, "plane_shuffle<{T}>({all})", R"(template <class T>
__device__ inline T plane_shuffle(T value, unsigned lane) {{ return __shfl_sync({mask}, value, lane); }})"},
    {{plane_shuffle_xor}, kWords, "__shfl_xor_sync({mask}, {T}({0}), {1})"},
    {{plane_shuffle_up}, kWords, "__shfl_up_sync({mask}, {T}({0}), {1})"},
    {{plane_shuffle_down}, kWords, "__shfl_down_sync({mask}, {T}({0}), {1})"},
    {{plane_sum}, kInts, "__reduce_add_sync({mask}, {T}({0}))"},
    {{plane_min}, kInts, "__reduce_min_sync({mask}, {T}({0}))"},
    {{plane_max}, kInts, "__reduce_max_sync({mask}, {T}({0}))"},
    {{sync_plane}, kNoValue, "sync_plane()", "__device__ inline void sync_plane() {{ __syncwarp({mask}); }}"},
});

// HIP's `atomicAdd` is a loop, since it must serve any memory. A buffer that may be fine-grained never comes here.
constexpr std::string_view kAmdAddF32 = R"(__device__ inline float buffer_add(float* place, float term) {{
#if __has_builtin(__builtin_amdgcn_global_atomic_fadd_f32)
  return __builtin_amdgcn_global_atomic_fadd_f32((__attribute__((address_space(1))) float*)place, term);
#else
  return atomicAdd(place, term);
#endif
}})";
constexpr std::string_view kAmdAddF64 = R"(__device__ inline double buffer_add(double* place, double term) {{
#if __has_builtin(__builtin_amdgcn_global_atomic_fadd_f64)
  return __builtin_amdgcn_global_atomic_fadd_f64((__attribute__((address_space(1))) double*)place, term);
#else
  return atomicAdd(place, term);
#endif
}})";

constexpr std::string_view kAmdMoveWords = R"(template <class T, class Move>
__device__ inline T move_words(T value, Move move) {{
  int words[sizeof value / 4];
  __builtin_memcpy(words, &value, sizeof value);
  for (int& word : words) word = move(word);
  __builtin_memcpy(&value, words, sizeof value);
  return value;
}})";

// A lane with no source keeps its own value. Where all have one, saying so lets LLVM merge the move into its user.
constexpr std::string_view kAmdMoveLanes = R"(template <class T, int kPattern, bool kAllHaveSources>
__device__ inline T move_lanes(T value) {{
  return move_words(value, [](int word) {{
    if constexpr (kPattern >= 0x200) return __builtin_amdgcn_ds_swizzle(word, kPattern);
    else return __builtin_amdgcn_update_dpp(word, word, kPattern, 0xf, 0xf, kAllHaveSources);
  }});
}})";

constexpr std::string_view kAmdBroadcast = R"(template <class T>
__device__ inline T plane_broadcast(T value, unsigned lane) {{
  return move_words(value, [=](int word) {{ return __builtin_amdgcn_readlane(word, lane); }});
}})";

constexpr auto kOnlyHip = std::to_array<Spelling>({
    {{load}, kNoValue, "or_zeros({0}, {1})[{2}]", R"(template <class T>
static __device__ T zeros;

// A load that is out of bounds takes the first element, so that it needs no branch. An empty buffer has none.
template <class T>
__device__ inline const T* or_zeros(bool has_elements, const T* buffer) {{
  return has_elements ? buffer : &zeros<T>;
}})"},
    {{atomic_add}, kFloat, "buffer_add({all})", kAmdAddF32, Math::fast, true},
    {{atomic_add}, kFloat, "keeping_subnormals<buffer_add>({all})", kAmdAddF32, {}, true, kAddKeepingSubnormals},
    {{atomic_add}, kDouble, "buffer_add({all})", kAmdAddF64, {}, true},
    {{plane_shuffle_xor}, kWords, "move_lanes<{T}, {pattern:#x}, true>({0})", kAmdMoveWords, {}, false, kAmdMoveLanes},
    {{plane_shuffle_up, plane_shuffle_down},
     kWords,
     "move_lanes<{T}, {pattern:#x}, false>({0})",
     kAmdMoveWords,
     {},
     false,
     kAmdMoveLanes},
    {{plane_broadcast}, kWords, "plane_broadcast<{T}>({all})", kAmdMoveWords, {}, false, kAmdBroadcast},
    {{plane_ballot},
     kBools,
     "plane_ballot({0})",
     "__device__ inline unsigned long long plane_ballot(bool vote) {{ return __ballot(vote); }}"},
    {{plane_shuffle}, kWords, "plane_shuffle<{T}>({all})", R"(template <class T>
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
  const std::string head =
      parts.follows_another
          ? "\n// For a launch in which no cube is at an edge of the data.\n"
          : fmt::format(
                "// For {}, in blocks of ({}, {}, {}){}.\n\n{}", kernel.profile.name, block.x, block.y, block.z,
                kernel.shared_block ? fmt::format(" with {} bytes of dynamic shared memory", kernel.shared_bytes) : "",
                parts.prelude.text());
  return fmt::format("{}extern \"C\" __global__ void __launch_bounds__({}) {}({}{}) {{\n{}{}}}\n", head, block.units(),
                     kernel.symbol, parts.parameters.empty() ? "" : "\n    ",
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
