// The Metal Shading Language 3.2, for Apple's own GPUs.
#include "codegen/targets/metal/dialect.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "codegen/emit/c_family/source_parts.hpp"

namespace kiln::codegen::metal {
namespace {

using namespace c_family;
using enum ir::Op;

constexpr auto kSpellings = std::to_array<Spelling>({
    {{div}, kFloat, "fast::divide({all})", "", Math::fast},
    {{exp, log, sin, cos, rsqrt}, kFloat, "fast::{name}({0})", "", Math::fast},
    {{abs, fma, floor, ceil, round, trunc, is_nan, is_inf, copysign}, kFloat, "{name}({all})"},
    // Outside `precise` these follow the compiler's options. The others are missing, or are allowed more than 4 ULP.
    {{min, max, sqrt, rsqrt, fmod, exp, exp2, log, log2, log10, sin, cos, asin, acos, sinh, cosh, asinh, acosh},
     kFloat,
     "precise::{name}({all})"},

    {{bitcast}, kInts | kFloat, "as_type<{T}>({0})"},
    // Its arithmetic on halves may flush subnormals, but its conversions may not.
    {{cast}, kFloat, "float(as_type<half>(ushort({0})))"},
    {{cast}, {ir::Scalar::f16}, "as_type<ushort>(half({0}))"},

    {{abs}, kSigned, "wrapping_abs({0})", R"(template <class T>
inline T wrapping_abs(T value) {{ return value < 0 ? T(0ul - value) : value; }})"},
    {{min}, kInts | kLongs, "min({all})"},
    {{max}, kInts | kLongs, "max({all})"},
    {{mul_hi}, kInts | kLongs, "mulhi({all})"},
    {{popcount, reverse_bits}, kInts | kLongs, "{name}({0})"},
    {{leading_zeros}, kInts | kLongs, "clz({0})"},
    {{trailing_zeros}, kInts | kLongs, "ctz({0})"},

    {{atomic_add}, kInts, "atomic_fetch_add_explicit(({space}atomic_{T}*){0}, {1}, memory_order_relaxed)"},
    {{atomic_sub}, kInts, "atomic_fetch_sub_explicit(({space}atomic_{T}*){0}, {1}, memory_order_relaxed)"},
    {{atomic_min}, kInts, "atomic_fetch_min_explicit(({space}atomic_{T}*){0}, {1}, memory_order_relaxed)"},
    {{atomic_max}, kInts, "atomic_fetch_max_explicit(({space}atomic_{T}*){0}, {1}, memory_order_relaxed)"},
    {{atomic_and}, kInts, "atomic_fetch_and_explicit(({space}atomic_{T}*){0}, {1}, memory_order_relaxed)"},
    {{atomic_or}, kInts, "atomic_fetch_or_explicit(({space}atomic_{T}*){0}, {1}, memory_order_relaxed)"},
    {{atomic_xor}, kInts, "atomic_fetch_xor_explicit(({space}atomic_{T}*){0}, {1}, memory_order_relaxed)"},
    {{atomic_swap}, kInts, "atomic_exchange_explicit(({space}atomic_{T}*){0}, {1}, memory_order_relaxed)"},
    {{atomic_compare_swap}, kInts, "compare_swap({all})", R"(// Metal's own may fail for no reason.
inline {T} compare_swap({space}{T}* place, {T} expected, {T} value) {{
  {T} seen = expected;
  while (!atomic_compare_exchange_weak_explicit(({space}atomic_{T}*)place, &seen, value, memory_order_relaxed,
                                                memory_order_relaxed) && seen == expected) {{}}
  return seen;
}})"},

    {{unit_pos}, kInts, "unit_pos.{axis}"},
    {{cube_pos}, kInts, "cube_pos.{axis}"},
    {{cube_count}, kInts, "cube_count.{axis}"},
    {{sync_cube}, kNoValue, "threadgroup_barrier(mem_flags::mem_threadgroup | mem_flags::mem_device)"},
    {{fence_cube},
     kNoValue,
     "atomic_thread_fence(mem_flags::mem_threadgroup | mem_flags::mem_device, memory_order_seq_cst, "
     "thread_scope_threadgroup)"},
    {{fence_device},
     kNoValue,
     "atomic_thread_fence(mem_flags::mem_threadgroup | mem_flags::mem_device, memory_order_seq_cst, "
     "thread_scope_device)"},

    {{plane_pos}, kInts, "plane_pos"},
    {{unit_pos_plane}, kInts, "unit_pos_plane"},
    {{sync_plane}, kNoValue, "simdgroup_barrier(mem_flags::mem_threadgroup | mem_flags::mem_device)"},
    // The bits past the SIMD-group's 32 are undefined.
    {{plane_ballot}, kBools, "ulong(uint(simd_vote::vote_t(simd_ballot({0}))))"},
    {{plane_shuffle}, kInts | kFloat, "simd_shuffle({all})"},
    {{plane_shuffle_xor}, kInts | kFloat, "simd_shuffle_xor({all})"},
    {{plane_broadcast}, kInts | kFloat, "simd_broadcast({all})"},
    {{plane_shuffle, plane_broadcast},
     kLongs,
     "{T}(shuffle_halves({all}))",
     R"(inline ulong shuffle_halves(ulong value, uint lane) {{
  return ulong(simd_shuffle(uint(value >> 32), lane)) << 32 | simd_shuffle(uint(value), lane);
}})"},
    {{plane_all}, kBools, "simd_all({0})"},
    {{plane_any}, kBools, "simd_any({0})"},
    {{plane_sum}, kInts | kFloat, "simd_sum({0})"},
    {{plane_prod}, kInts | kFloat, "simd_product({0})"},
    {{plane_min}, kInts, "simd_min({0})"},
    {{plane_max}, kInts, "simd_max({0})"},
    {{plane_inclusive_sum}, kInts | kFloat, "simd_prefix_inclusive_sum({0})"},
    {{plane_exclusive_sum}, kInts | kFloat, "simd_prefix_exclusive_sum({0})"},
});

std::vector<std::string> inputs(const SourceParts& parts) {
  std::vector<std::string> list;
  if (!parts.parameters.empty()) list.emplace_back("constant Arguments& arguments [[buffer(0)]]");
  if (parts.uses(unit_pos) && parts.kernel.is_placed_by_planes) {
    list.emplace_back("uint plane_pos [[simdgroup_index_in_threadgroup]]");
    list.emplace_back("uint unit_pos_plane [[thread_index_in_simdgroup]]");
  } else if (parts.uses(unit_pos)) {
    list.emplace_back("uint3 unit_pos [[thread_position_in_threadgroup]]");
  }
  if (parts.uses(cube_pos)) list.emplace_back("uint3 cube_pos [[threadgroup_position_in_grid]]");
  if (parts.uses(cube_count)) list.emplace_back("uint3 cube_count [[threadgroups_per_grid]]");
  return list;
}

// Buffers that are bound one by one may not overlap, and there is room for 31. Those in an argument buffer may.
std::string frame(const SourceParts& parts) {
  const GpuKernel& kernel = parts.kernel;
  // Without it, no fence shows one threadgroup's stores to another.
  const bool is_coherent = parts.uses(fence_device);
  std::string opening;
  const auto declare = [&](const Parameter& parameter) {
    const auto& [kind, resource, type, name, is_used] = parameter;
    const bool is_address = kind == ArgumentLayout::Kind::address;
    const std::string whole =
        is_address ? fmt::format("device {}{}*", is_coherent ? "coherent(device) " : "", type) : type;
    if (is_used)
      opening += fmt::format("  {}{} {}{} = arguments.{};\n", is_address ? "" : "const ", whole,
                             is_address ? "const " : "", name, name);
    return fmt::format("{} {};", whole, name);
  };
  const std::vector<std::string> fields = parts.lines(declare, " ");
  if (kernel.shared_block)
    opening +=
        fmt::format("  threadgroup uchar shared_memory[{}] __attribute__((aligned(16)));\n", kernel.shared_bytes);
  const CubeDim block = kernel.function.cube_dim;
  const std::vector<std::string> signature = inputs(parts);
  return fmt::format(
      "// For Metal 3.2, in threadgroups of ({}, {}, {}).\n\n#include <metal_stdlib>\nusing namespace metal;\n\n"
      "#pragma METAL fp math_mode(safe)\n#pragma METAL fp contract(off)\n\n{}{}"
      "[[max_total_threads_per_threadgroup({})]]\nkernel void {}({}{}) {{\n{}{}}}\n",
      block.x, block.y, block.z, parts.prelude.text(),
      fields.empty() ? "" : fmt::format("struct Arguments {{\n  {}\n}};\n\n", fmt::join(fields, "\n  ")),
      (block.units() + 31) / 32 * 32, kernel.symbol, signature.empty() ? "" : "\n    ", fmt::join(signature, ",\n    "),
      opening, parts.body);
}

}  // namespace

constexpr Dialect kDialect{
    .spellings = kSpellings,
    .buffer_space = "device ",
    .shared_space = "threadgroup ",
    .shared_storage = "threadgroup ",
    .table_space = "constant ",
    .reserved =
        "device constant thread threadgroup threadgroup_imageblock ray_data object_data coherent kernel vertex "
        "fragment "
        "metal arguments half bfloat uchar ushort uint ulong char short int long float bool",
    .frame = frame,
};

}  // namespace kiln::codegen::metal
