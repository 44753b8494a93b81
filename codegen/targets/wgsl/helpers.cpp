#include "codegen/targets/wgsl/helpers.hpp"

#include <kiln/support/error.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace kiln::codegen::wgsl {
namespace {

using ir::Scalar;

struct Helper {
  std::string_view stem;
  Scalar only;  // Or none, for the types that no earlier row is for.
  // What follows the name. T is the type, U the unsigned one of its width, and W the units in a plane.
  std::string_view text;
  std::string_view calls{};
  Scalar calls_on = Scalar::none;  // Or none, for the same type.
};

// A driver may assume that no float is NaN or infinite, so those are told by their bits. A call is never a constant
// expression, and so may give one. A plane is an aligned run of a subgroup's lanes.
constexpr auto kHelpers = std::to_array<Helper>({
    {"from_bits", Scalar::none, "(bits: {U}) -> {T} {{ return bitcast<{T}>(bits); }}"},
    {"is_nan", Scalar::none, "(x: {T}) -> bool {{ return {infinity} < (bitcast<{U}>(x) & {magnitude}); }}"},
    {"is_inf", Scalar::none, "(x: {T}) -> bool {{ return (bitcast<{U}>(x) & {magnitude}) == {infinity}; }}"},
    {"min", Scalar::none, "(a: {T}, b: {T}) -> {T} {{ return select(a, b, is_nan_{T}(a) || b < a); }}", "is_nan"},
    {"max", Scalar::none, "(a: {T}, b: {T}) -> {T} {{ return select(a, b, is_nan_{T}(a) || a < b); }}", "is_nan"},
    // wgpu passes `%` on to Vulkan, which leaves it undefined for negative operands.
    {"rem", Scalar::none, "(a: {T}, b: {T}) -> {T} {{ return a - a / b * b; }}"},
    {"mul_hi", Scalar::u32,
     "(a: u32, b: u32) -> u32 {{\n"
     "  let first = (a >> 16u) * (b & 0xffffu) + (((a & 0xffffu) * (b & 0xffffu)) >> 16u);\n"
     "  let second = (a & 0xffffu) * (b >> 16u) + (first & 0xffffu);\n"
     "  return (a >> 16u) * (b >> 16u) + (first >> 16u) + (second >> 16u);\n}}"},
    {"mul_hi", Scalar::i32,
     "(a: i32, b: i32) -> i32 {{ return i32(mul_hi_u32(u32(a), u32(b))) - ((a >> 31u) & b) - ((b >> 31u) & a); }}",
     "mul_hi", Scalar::u32},
    {"plane_ballot", Scalar::u32,
     "(vote: bool, lane: u32) -> u32 {{\n"
     "  return extractBits(subgroupBallot(vote)[lane / 32u], lane % 32u / {W}u * {W}u, {W}u);\n}}"},
    {"plane_shuffle", Scalar::u32,
     "(x: u32, wanted: u32, lane: u32) -> u32 {{ return subgroupShuffle(x, lane / {W}u * {W}u + wanted); }}"},
    {"plane_shuffle", Scalar::u64,
     "(x: u64, wanted: u32, lane: u32) -> u64 {{\n"
     "  let high = plane_shuffle_u32(u32(x >> 32u), wanted, lane);\n"
     "  return (u64(high) << 32u) | u64(plane_shuffle_u32(u32(x & 0xfffffffflu), wanted, lane));\n}}",
     "plane_shuffle", Scalar::u32},
});

}  // namespace

std::string Helpers::use(std::string_view stem, ir::Type type) {
  std::string name = fmt::format("{}_{}", stem, to_string(type));
  if (used_.contains(name)) return name;
  const auto* helper = std::ranges::find_if(kHelpers, [&](const Helper& row) {
    return row.stem == stem && (row.only == Scalar::none || row.only == type.scalar);
  });
  if (helper == kHelpers.end()) support::internal_error(name + " reached the WGSL emitter unexpanded");
  if (!helper->calls.empty()) use(helper->calls, helper->calls_on == Scalar::none ? type : ir::Type{helper->calls_on});
  const bool is_wide = type.width() == 64;
  used_[name] = fmt::format(fmt::runtime(helper->text), fmt::arg("T", to_string(type)),
                            fmt::arg("U", to_string(type.as_unsigned())), fmt::arg("W", plane_dim_),
                            fmt::arg("infinity", is_wide ? "0x7ff0000000000000lu" : "0x7f800000u"),
                            fmt::arg("magnitude", is_wide ? "0x7ffffffffffffffflu" : "0x7fffffffu"));
  return name;
}

std::string Helpers::definitions() const {
  std::string text;
  for (const auto& [name, rest] : used_) text += fmt::format("fn {}{}\n", name, rest);
  return text;
}

bool Helpers::may_define(std::string_view name) {
  const std::size_t end = name.rfind('_');
  return end != std::string_view::npos && ir::parse_type(name.substr(end + 1)) &&
         std::ranges::count(kHelpers, name.substr(0, end), &Helper::stem) > 0;
}

}  // namespace kiln::codegen::wgsl
