#include "codegen/emit/c_family/prelude.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

namespace kiln::codegen::c_family {
namespace {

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

std::string short_name(ir::Type type) {
  constexpr std::array<std::string_view, 4> kNames{"char", "short", "int", "long"};
  return fmt::format("{}{}", type.is_signed() ? "" : "u", kNames[std::countr_zero(type.scalar_bytes())]);
}

}  // namespace

std::string Prelude::type(ir::Type type) {
  if (type.is_bool()) return "bool";
  if (type.is_float() && !type.is_small_float()) return type.width() == 32 ? "float" : "double";
  if (dialect_->has_short_type_names) return short_name(type);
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
  const std::string members = fmt::format("{{ {} lane[{}]; }}", type(stored), stored.lanes);
  const auto aligned = [&](std::string_view pattern) {
    return is_aligned ? fmt::format(fmt::runtime(pattern), alignment) : "";
  };
  structs_[name] = dialect_->is_cpp ? fmt::format("struct {}{} {};\n", aligned("alignas({}) "), name, members)
                                    : fmt::format("typedef struct {}{} {};\n", aligned("__attribute__((aligned({}))) "),
                                                  members, name);
  return name;
}

std::string Prelude::line_of(std::string_view element, std::string_view lanes) const {
  return dialect_->is_cpp ? fmt::format("{}{{{}}}", element, lanes) : fmt::format("({}){{{}}}", element, lanes);
}

Expression Prelude::cast(std::string_view type, const Expression& value) const {
  if (dialect_->is_cpp) return call(type, {value});
  const bool is_bare = value.precedence >= Precedence::prefix;
  return {fmt::format(fmt::runtime(is_bare ? "({}){}" : "({})({})"), type, value.text), Precedence::prefix};
}

std::string Prelude::plane_mask() {
  const std::optional<std::uint64_t> partial = kernel_->partial_plane_mask();
  const std::uint64_t whole_units =
      kernel_->function.cube_dim.units() / kernel_->target.plane_dim * kernel_->target.plane_dim;
  if (!partial || whole_units == 0) return fmt::format("{:#x}u", partial.value_or(UINT32_MAX));
  mask_function_ = fmt::format(kPlaneMask, whole_units, *partial);
  return "plane_mask()";
}

bool Prelude::spells(ir::Op op, ir::Type type) const {
  return dialect_->find(op, type, kernel_->function.math) != nullptr;
}

Expression Prelude::spell(ir::Op op, ir::Type type, std::span<const Term> operands, Detail detail) {
  const Spelling* row = dialect_->find(op, type, kernel_->function.math, detail.is_in_buffer);
  if (row == nullptr) support::internal_error(fmt::format("no spelling of {} on {}", info(op).name, to_string(type)));
  const auto wants = [&](std::string_view name) {
    return row->use.find(name) != std::string_view::npos || row->definition.find(name) != std::string_view::npos;
  };
  const auto operand = [&](std::size_t index) {
    return index < operands.size() ? std::string_view(operands[index].text) : "";
  };
  std::string all;
  for (const Term& each : operands) all.append(all.empty() ? "" : ", ").append(each.text);
  // Naming a type or the mask defines it.
  const std::string own = wants("{T}") ? this->type(type) : "";
  const std::string bits = wants("{U}") ? this->type(type.as_unsigned()) : "";
  const std::string mask = wants("{mask}") ? plane_mask() : "";
  const int index = static_cast<int>(detail.axis) % 3;  // Only a cube of one row asks for the linear position.
  const auto filled = [&](std::string_view pattern) {
    return fmt::format(fmt::runtime(pattern), operand(0), operand(1), operand(2), fmt::arg("all", all),
                       fmt::arg("name", function_name(op)), fmt::arg("T", own), fmt::arg("U", bits),
                       fmt::arg("axis", "xyz"[index]), fmt::arg("index", index), fmt::arg("space", detail.space),
                       fmt::arg("mask", mask), fmt::arg("pattern", detail.lane_pattern));
  };
  for (const std::string_view definition : {row->definition, row->second_definition}) {
    if (definition.empty()) continue;
    std::string text = filled(definition);
    if (std::ranges::count(functions_, text) == 0) functions_.push_back(std::move(text));
  }
  return {filled(row->use), row->use.starts_with('(') ? Precedence::prefix : Precedence::primary};
}

std::string Prelude::small_float_function(ir::Op op, ir::Type from, ir::Type to) {
  std::string name = op == ir::Op::cast ? fmt::format("{}_to_{}", to_string(from), to_string(to))
                                        : fmt::format("{}_{}", info(op).name, to_string(to));
  if (!builtins_.contains(name)) builtins_[name] = dialect_->small_float(name, op, from, to);
  return name;
}

std::string Prelude::matrix_function(const ir::Node& product) {
  const ir::MatrixInstruction& instruction = kernel_->matrix_instructions[product.immediate];
  const MatrixShape shape = instruction.hardware_shape();
  const auto lanes = [&](std::size_t operand) { return kernel_->function[product.operands[operand]].type.lanes; };
  std::string name = fmt::format("mma_m{}n{}k{}_{}", shape.m, shape.n, shape.k, to_string(ir::Type{shape.input}));
  if (!builtins_.contains(name))
    builtins_[name] = dialect_->matrix_product(name, instruction, {lanes(0), lanes(1), lanes(2)});
  return name;
}

std::string Prelude::text() const {
  std::string text;
  for (const auto& [scalar, alias] : aliases_) text += alias;
  for (const auto& [name, definition] : structs_) text += definition;
  if (!text.empty()) text += '\n';
  if (!mask_function_.empty()) text += mask_function_ + '\n';
  for (const std::string& definition : functions_) text += definition + "\n\n";
  text += tables_;
  if (builtins_.empty()) return text;
  text += "#ifndef KILN_OWN_BUILTINS\n";
  for (const auto& [name, definition] : builtins_) text += definition;
  return text + "#endif\n\n";
}

}  // namespace kiln::codegen::c_family
