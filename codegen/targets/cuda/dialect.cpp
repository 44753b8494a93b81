#include "codegen/targets/cuda/dialect.hpp"

#include <fmt/format.h>

#include "codegen/emit/c_family/cuda_family.hpp"

namespace kiln::codegen::cuda {
namespace {

using namespace c_family;
using namespace cuda_family;
using enum ir::Op;
using ir::Op;

constexpr auto kSpellings = std::to_array<Spelling>({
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

std::string small_float_in_ptx(std::string_view name, Op op, ir::Type from, ir::Type to) {
  const auto constraint = [](ir::Type type) { return type.is_small_float() ? 'h' : 'f'; };
  const std::string instruction =
      op == Op::cast ? fmt::format("cvt{}.{}.{}", to.is_small_float() ? ".rn" : "", to_string(to), to_string(from))
                     : fmt::format("{}.rn.{}", info(op).name, to_string(to));
  return scalar_function(name, op, from, to,
                         fmt::format("  {} y;\n  asm(\"{} {};\" : \"={}\"(y) : {});\n  return y;\n", type_name(to),
                                     instruction, listed("%{}", arity(op) + 1), constraint(to),
                                     listed(fmt::format("\"{}\"(x{{}})", constraint(from)), arity(op))));
}

std::string matrix_product_in_ptx(std::string_view name, const ir::MatrixInstruction& instruction,
                                  FragmentSizes sizes) {
  const auto [a, b, sums] = sizes;
  const bool is_float = ir::Type{instruction.shape.accumulator}.is_float();
  return matrix_function(
      name, instruction, sizes,
      fmt::format("  asm volatile(\"{0} {{{1}}}, {{{2}}}, {{{3}}}, {{{1}}};\"\n      : {4}\n      : {5}, {6});\n",
                  instruction.name, listed("%{}", sums), listed("%{}", a, sums), listed("%{}", b, sums + a),
                  listed(is_float ? "\"+f\"(c[{}])" : "\"+r\"(c[{}])", sums), listed("\"r\"(a[{}])", a),
                  listed("\"r\"(b[{}])", b)));
}

}  // namespace

constexpr Dialect kDialect{
    .spellings = kSpellings,
    .family_spellings = cuda_family::spellings,
    .has_short_type_names = false,
    .shared_storage = "__shared__ ",
    .frame = [](const SourceParts& parts) { return frame(parts, ""); },
    .small_float = small_float_in_ptx,
    .matrix_product = matrix_product_in_ptx,
};

}  // namespace kiln::codegen::cuda
