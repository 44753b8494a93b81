// OpenCL C 1.2, with extensions only where a kernel needs them.
#include "codegen/targets/opencl/dialect.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "codegen/emit/c_family/source_parts.hpp"
#include "codegen/targets/opencl/barrier_prologue.hpp"

namespace kiln::codegen::opencl {
namespace {

using namespace c_family;
using enum ir::Op;

constexpr Scalars kIntegers =
    kInts | kLongs | Scalars{ir::Scalar::i8, ir::Scalar::u8, ir::Scalar::i16, ir::Scalar::u16};

constexpr auto kSpellings = std::to_array<Spelling>({
    {{div}, kFloat, "native_divide({all})", "", Math::fast},
    {{exp, log, sin, cos, rsqrt}, kFloat, "native_{name}({0})", "", Math::fast},
    {{abs, min, max, fma, sqrt, rsqrt, floor, ceil, round, trunc, is_nan, is_inf, copysign}, kReals, "{name}({all})"},
    // The specification allows the others more than 4 ULP.
    {{exp, expm1, exp2, log, log1p, log2, log10, sin, cos, asin, acos, sinh, cosh, asinh, acosh, cbrt, hypot},
     kReals,
     "{name}({all})"},

    {{bitcast}, kWords, "as_{T}({0})"},
    {{cast},
     kFloat,
     "f16_to_f32({0})",
     "float f16_to_f32(ushort bits) {{ return vload_half(0, (const half*)&bits); }}"},
    {{cast}, {ir::Scalar::f16}, "f32_to_f16({0})", R"(ushort f32_to_f16(float value) {{
  ushort bits;
  vstore_half_rte(value, 0, (half*)&bits);
  return bits;
}})"},

    // PoCL's own is undefined for the least number.
    {{abs},
     kSigned,
     "abs_{T}({0})",
     "{T} abs_{T}({T} value) {{ return as_{T}(value < 0 ? -({U})value : ({U})value); }}"},
    {{min}, kInts | kLongs, "min({all})"},
    {{max}, kInts | kLongs, "max({all})"},
    {{mul_hi, popcount}, kInts | kLongs, "{name}({all})"},
    // `mad_sat` is left out: Intel's is wrong for 64 bits.
    {{saturating_add}, kIntegers, "add_sat(convert_{T}({0}), convert_{T}({1}))"},
    {{saturating_sub}, kIntegers, "sub_sat(convert_{T}({0}), convert_{T}({1}))"},
    {{leading_zeros}, kInts | kLongs, "clz({0})"},
    {{trailing_zeros},
     kInts | kLongs,
     "({T})trailing_zeros_{U}({0})",
     "{U} trailing_zeros_{U}({U} bits) {{ return popcount(~bits & (bits - 1)); }}"},
    {{reverse_bits}, kInts | kLongs, "({T})reverse_bits_{U}({0})", R"({U} reverse_bits_{U}({U} bits) {{
  {U} low = ~({U})0;
  #pragma unroll
  for (uint shift = 4 * sizeof bits; shift > 0; shift /= 2) {{
    low ^= low << shift;
    bits = ((bits >> shift) & low) | ((bits & low) << shift);
  }}
  return bits;
}})"},

    {{atomic_add, atomic_sub, atomic_min, atomic_max, atomic_and, atomic_or, atomic_xor}, kInts, "{name}({all})"},
    {{atomic_swap}, kInts, "atomic_xchg({all})"},
    {{atomic_compare_swap}, kInts, "atomic_cmpxchg({all})"},
    {{atomic_add}, kLongs, "atom_add({all})"},
    {{atomic_min}, kLongs, "atom_min({all})"},
    {{atomic_max}, kLongs, "atom_max({all})"},
    {{atomic_and}, kLongs, "atom_and({all})"},
    {{atomic_or}, kLongs, "atom_or({all})"},
    {{atomic_xor}, kLongs, "atom_xor({all})"},
    {{atomic_swap}, kLongs, "atom_xchg({all})"},
    {{atomic_compare_swap}, kLongs, "atom_cmpxchg({all})"},

    {{unit_pos}, kInts, "(uint)get_local_id({index})"},
    {{unit_pos}, kLongs, "get_local_id({index})"},
    {{cube_pos}, kInts, "(uint)get_group_id({index})"},
    {{cube_count}, kInts, "(uint)get_num_groups({index})"},
    {{sync_cube}, kNoValue, "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)"},
    {{fence_cube}, kNoValue, "mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)"},
    // This needs OpenCL C 2.0. Nothing older orders memory between work-groups.
    {{fence_device},
     kNoValue,
     "atomic_work_item_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE, memory_order_acq_rel, memory_scope_device)"},

    {{plane_pos}, kInts, "get_sub_group_id()"},
    {{unit_pos_plane}, kInts, "get_sub_group_local_id()"},
    {{sync_plane}, kNoValue, "sub_group_barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)"},
    {{plane_shuffle, plane_broadcast}, kWords, "sub_group_shuffle({all})"},
    {{plane_ballot}, kBools, "plane_ballot({0})", R"(ulong plane_ballot(bool vote) {{
  const uint4 votes = sub_group_ballot(vote);
  return upsample(votes.y, votes.x) & (~0ul >> (64 - get_sub_group_size()));
}})"},
    {{plane_sum}, kWords, "sub_group_reduce_add({0})"},
    {{plane_min}, kInts | kLongs, "sub_group_reduce_min({0})"},
    {{plane_max}, kInts | kLongs, "sub_group_reduce_max({0})"},
    {{plane_inclusive_sum}, kWords, "sub_group_scan_inclusive_add({0})"},
    {{plane_exclusive_sum}, kWords, "sub_group_scan_exclusive_add({0})"},
});

// kiln fuses what the kernel's math mode allows, and its expansions rely on nothing else being fused.
std::string pragmas(const ir::Function& function) {
  bool has_doubles = false;
  bool has_long_atomics = false;
  for (const ir::Resource& resource : function.resources) has_doubles |= resource.type.scalar == ir::Scalar::f64;
  for (const ir::Node& node : function.nodes) {
    has_doubles |= node.type.scalar == ir::Scalar::f64;
    has_long_atomics |= is_atomic(node.op) && node.type.width() == 64;
  }
  std::string text = "#pragma OPENCL FP_CONTRACT OFF\n";
  const auto enable = [&](std::string_view name) {
    text += fmt::format("#pragma OPENCL EXTENSION {} : enable\n", name);
  };
  if (has_doubles) enable("cl_khr_fp64");
  if (has_long_atomics) {
    enable("cl_khr_int64_base_atomics");
    enable("cl_khr_int64_extended_atomics");
  }
  return text;
}

// A buffer comes with an offset in scalars, since a sub-buffer cannot start at any element.
std::string frame(const SourceParts& parts) {
  const GpuKernel& kernel = parts.kernel;
  std::string opening;
  if (kernel.shared_block)
    opening = fmt::format("  local uchar shared_memory[{}] __attribute__((aligned(16)));\n", kernel.shared_bytes);
  const auto declare = [&](const Parameter& parameter) {
    const auto& [kind, resource, type, name, is_used] = parameter;
    if (kind != ArgumentLayout::Kind::address) return fmt::format("{} {}", type == "bool" ? "uchar" : type, name);
    const std::string offset = parts.names.like(name + "_offset");
    const ir::Type element = kernel.function[resource].type;
    if (is_used) {
      opening += element.is_line() ? fmt::format("  {0} = (global {1}*)((global {2}*){0} + {3});\n", name, type,
                                                 parts.prelude.type(element.as_unsigned()), offset)
                                   : fmt::format("  {} += {};\n", name, offset);
    }
    return fmt::format("global {}* {}{}, ulong {}", type, kernel.arrays[resource].is_restricted ? "restrict " : "",
                       name, offset);
  };
  const std::vector<std::string> parameters = parts.lines(declare, ", ");
  if (kernel.target.workarounds.copies_code_after_barriers) opening += barrier_prologue(kernel.function);
  const CubeDim block = kernel.function.cube_dim;
  return fmt::format(
      "// For OpenCL. Each buffer is followed by where it starts, in scalars, and by its length.\n\n{}\n{}"
      "__attribute__((reqd_work_group_size({}, {}, {})))\n{}kernel void {}({}{}) {{\n{}{}}}\n",
      pragmas(kernel.function), parts.prelude.text(), block.x, block.y, block.z,
      kernel.is_placed_by_planes
          ? fmt::format("__attribute__((intel_reqd_sub_group_size({})))\n", kernel.target.plane_dim)
          : "",
      kernel.symbol, parameters.empty() ? "void" : "\n    ", fmt::join(parameters, ",\n    "), opening, parts.body);
}

}  // namespace

constexpr Dialect kDialect{
    .spellings = kSpellings,
    .is_cpp = false,
    .buffer_space = "global ",
    .shared_space = "local ",
    .shared_storage = "local ",
    .table_space = "constant ",
    .reserved =
        "global local constant generic kernel read_only write_only read_write restrict pipe uniform vec_step complex "
        "imaginary quad half uchar ushort uint ulong char short int long float double bool",
    .frame = frame,
};

}  // namespace kiln::codegen::opencl
