#include "codegen/emit/c_family/cuda_family.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace kiln::codegen::c_family::cuda_family {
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

}  // namespace

std::span<const Spelling> spellings() { return kFamily; }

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
                "// For {}, in blocks of ({}, {}, {}){}.\n\n{}", kernel.target.name, block.x, block.y, block.z,
                kernel.shared_block ? fmt::format(" with {} bytes of dynamic shared memory", kernel.shared_bytes) : "",
                parts.prelude.text());
  return fmt::format("{}extern \"C\" __global__ void __launch_bounds__({}) {}({}{}) {{\n{}{}}}\n", head, block.units(),
                     kernel.symbol, parts.parameters.empty() ? "" : "\n    ",
                     fmt::join(parts.lines(declare, ", "), ",\n    "), opening, parts.body);
}

std::string_view type_name(ir::Type type) {
  if (type.is_small_float()) return "unsigned short";
  return type.is_float() ? "float" : type.is_signed() ? "int" : "unsigned";
}

std::string listed(std::string_view pattern, std::size_t count, std::size_t first) {
  std::vector<std::string> items;
  while (items.size() < count) items.push_back(fmt::format(fmt::runtime(pattern), first + items.size()));
  return fmt::format("{}", fmt::join(items, ", "));
}

std::string scalar_function(std::string_view name, ir::Op op, ir::Type from, ir::Type to, std::string_view body) {
  return fmt::format("__device__ inline {} {}({}) {{\n{}}}\n", type_name(to), name,
                     listed(std::string(type_name(from)) + " x{}", arity(op)), body);
}

std::string matrix_function(std::string_view name, const ir::MatrixInstruction& instruction, FragmentSizes sizes,
                            std::string_view body) {
  return fmt::format(
      "__device__ inline void {}({} (&c)[{}], const unsigned (&a)[{}], const unsigned (&b)[{}]) {{\n{}}}\n", name,
      type_name({instruction.shape.accumulator}), sizes.sums, sizes.inputs_a, sizes.inputs_b, body);
}

}  // namespace kiln::codegen::c_family::cuda_family
