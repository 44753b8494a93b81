#include "codegen/targets/hip/dialect.hpp"

#include <fmt/format.h>

#include "codegen/emit/c_family/cuda_family.hpp"
#include "codegen/targets/hip/architectures.hpp"

namespace kiln::codegen::hip {
namespace {

using namespace c_family;
using namespace cuda_family;
using enum ir::Op;
using ir::Op;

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

constexpr auto kSpellings = std::to_array<Spelling>({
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

std::string small_float_in_hip(std::string_view name, Op op, ir::Type from, ir::Type to) {
  const auto half = [](int index) { return fmt::format("__builtin_bit_cast(_Float16, x{})", index); };
  std::string value = fmt::format("{} {} {}", half(0), op == Op::add ? '+' : op == Op::sub ? '-' : '*', half(1));
  if (op == Op::fma) value = fmt::format("__builtin_fmaf16({}, {}, {})", half(0), half(1), half(2));
  if (op == Op::cast) value = from.is_small_float() ? half(0) : "x0";
  if (to.is_small_float()) value = fmt::format("__builtin_bit_cast(unsigned short, _Float16({}))", value);
  // The empty statement hides where the float came from. LLVM would merge a product and its conversion into
  // `v_fma_mixlo_f16 a, b, 0`, whose added zero turns -0 into +0.
  const bool narrows = op == Op::cast && to.is_small_float();
  return scalar_function(name, op, from, to,
                         fmt::format("#pragma clang fp contract(off)\n{}  return {};\n",
                                     narrows ? "  asm(\"\" : \"+v\"(x0));\n" : "", value));
}

std::string matrix_product_in_hip(std::string_view name, const ir::MatrixInstruction& instruction,
                                  FragmentSizes sizes) {
  const bool takes_modifiers = instruction.name.find("mfma") != std::string_view::npos;
  const ir::Scalar input = instruction.hardware_shape().input;
  const std::string inputs = input == ir::Scalar::f32
                                 ? "float"
                                 : fmt::format("{} __attribute__((ext_vector_type({})))",
                                               input == ir::Scalar::f16 ? "_Float16" : "short", 2 * sizes.inputs_a);
  return matrix_function(name, instruction, sizes,
                         fmt::format(R"(  using Inputs = {};
  using Sums = float __attribute__((ext_vector_type({})));
  const Sums d = {}(
      __builtin_bit_cast(Inputs, a), __builtin_bit_cast(Inputs, b), __builtin_bit_cast(Sums, c){});
  __builtin_memcpy(c, &d, sizeof d);
)",
                                     inputs, sizes.sums, instruction.name, takes_modifiers ? ", 0, 0, 0" : ""));
}

}  // namespace

constexpr Dialect kDialect{
    .spellings = kSpellings,
    .family_spellings = cuda_family::spellings,
    .has_short_type_names = false,
    .shared_storage = "__shared__ ",
    .frame = [](const SourceParts& parts) { return frame(parts, "  #pragma clang fp contract(off)\n"); },
    .small_float = small_float_in_hip,
    .matrix_product = matrix_product_in_hip,
    .shuffle_pattern = [](const Target& target, Op op,
                          ir::Bits amount) { return lane_pattern(target, op, amount).value_or(0); },
};

}  // namespace kiln::codegen::hip
