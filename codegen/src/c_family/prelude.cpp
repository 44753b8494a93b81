#include "c_family/prelude.hpp"

#include <fmt/core.h>

namespace kiln::codegen::c_family {
namespace {

constexpr std::string_view kWrappingAbs = R"(template <class T>
__device__ inline T wrapping_abs(T value) {{ return value < 0 ? T(0ull - value) : value; }}
)";

constexpr std::string_view kPlaneMask = R"(// The cube's last plane is partial.
__device__ inline unsigned plane_mask() {{
  const unsigned unit = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  return unit < {}u ? 0xffffffffu : {:#x}u;
}}
)";

std::string_view built_in_name(ir::Type type) {
  switch (type.width()) {
    case 8: return type.is_signed() ? "signed char" : "unsigned char";
    case 16: return type.is_signed() ? "short" : "unsigned short";
    case 32: return type.is_signed() ? "int" : "unsigned";
    default: return type.is_signed() ? "long long" : "unsigned long long";
  }
}

}  // namespace

std::string Prelude::type(ir::Type type) {
  if (type.is_bool()) return "bool";
  if (type.is_float() && !type.is_small_float()) return type.width() == 32 ? "float" : "double";
  std::string name = to_string(type.element());
  if (!aliases_.contains(type.scalar))
    aliases_[type.scalar] = fmt::format("using {} = {};\n", name, built_in_name(type));
  return name;
}

std::string Prelude::element(ir::ResourceId array) {
  const ir::Type given = kernel_->function[array].type;
  const ir::Type stored = given.is_bool() ? given.as_unsigned() : given;
  if (!stored.is_line()) return type(stored);
  const std::uint32_t alignment = kernel_->arrays[array].alignment;
  const bool is_aligned = alignment > stored.scalar_bytes();
  std::string name = (is_aligned ? "" : "packed_") + to_string(stored);
  structs_[name] =
      fmt::format("struct {}{} {{ {} lane[{}]; }};\n", is_aligned ? fmt::format("alignas({}) ", alignment) : "", name,
                  type(stored), stored.lanes);
  return name;
}

std::string Prelude::plane_mask() {
  const std::optional<std::uint64_t> partial = kernel_->partial_plane_mask();
  const std::uint64_t whole_units =
      kernel_->function.cube_dim.units() / kernel_->target.plane_dim * kernel_->target.plane_dim;
  if (!partial || whole_units == 0) return fmt::format("{:#x}u", partial.value_or(UINT32_MAX));
  mask_function_ = fmt::format(kPlaneMask, whole_units, *partial);
  return "plane_mask()";
}

std::string_view Prelude::function(std::string_view name) {
  if (functions_.contains(name)) return name;
  const std::map<std::string_view, std::string_view> patterns{{"plane_ballot", dialect_->ballot},
                                                              {"plane_shuffle", dialect_->shuffle},
                                                              {"sync_plane", dialect_->sync_plane},
                                                              {"wrapping_abs", kWrappingAbs}};
  const std::string_view pattern = patterns.at(name);
  const std::string mask = pattern.find("{mask}") == std::string_view::npos ? "" : plane_mask();
  functions_[name] = fmt::format(fmt::runtime(pattern), fmt::arg("mask", mask));
  return name;
}

std::string Prelude::small_float_function(ir::Op op, ir::Type from, ir::Type to) {
  std::string name = op == ir::Op::cast ? fmt::format("{}_to_{}", to_string(from), to_string(to))
                                        : fmt::format("{}_{}", info(op).name, to_string(to));
  if (!builtins_.contains(name)) builtins_[name] = dialect_->small_float(name, op, from, to);
  return name;
}

std::string Prelude::matrix_function(const ir::Node& product) {
  const MatrixUnit& unit = kernel_->matrix_units[product.immediate];
  const MatrixShape& shape = unit.instruction.shape;
  const auto lanes = [&](std::size_t operand) { return kernel_->function[product.operands[operand]].type.lanes; };
  std::string name = fmt::format("mma_m{}n{}k{}_{}", shape.m, shape.n, shape.k, to_string(ir::Type{shape.input}));
  if (!builtins_.contains(name)) builtins_[name] = dialect_->matrix_product(name, unit, {lanes(0), lanes(1), lanes(2)});
  return name;
}

std::string Prelude::text() const {
  std::string text;
  for (const auto& [scalar, alias] : aliases_) text += alias;
  for (const auto& [name, definition] : structs_) text += definition;
  if (!text.empty()) text += '\n';
  if (!mask_function_.empty()) text += mask_function_ + '\n';
  for (const auto& [name, definition] : functions_) text += definition + '\n';
  if (builtins_.empty()) return text;
  text += "#ifndef KILN_OWN_BUILTINS\n";
  for (const auto& [name, definition] : builtins_) text += definition;
  return text + "#endif\n\n";
}

}  // namespace kiln::codegen::c_family
