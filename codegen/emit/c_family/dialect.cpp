#include "codegen/emit/c_family/dialect.hpp"

#include <algorithm>
#include <cctype>

namespace kiln::codegen::c_family {
namespace {

// Whether `text` has `name` as a whole word, outside a pattern's braces.
bool has_word(std::string_view text, std::string_view name) {
  const auto is_part = [](char c) { return c == '_' || std::isalnum(static_cast<unsigned char>(c)) != 0; };
  for (std::size_t at = text.find(name); at != std::string_view::npos; at = text.find(name, at + 1)) {
    const char before = at == 0 ? ' ' : text[at - 1];
    const char after = at + name.size() == text.size() ? ' ' : text[at + name.size()];
    if (!is_part(before) && !is_part(after) && before != '{' && before != '.') return true;
  }
  return false;
}

}  // namespace

const Spelling* Dialect::find(ir::Op op, ir::Type type, Math math, bool is_in_buffer) const {
  for (const std::span<const Spelling> rows : {spellings, family_spellings()}) {
    const auto row = std::ranges::find_if(rows, [&](const Spelling& each) {
      return each.ops.contains(op) && each.types.contains(type.scalar) && each.only.value_or(math) == math &&
             (is_in_buffer || !each.only_in_buffers);
    });
    if (row != rows.end()) return &*row;
  }
  return nullptr;
}

bool Dialect::supports(const Target& target, const Operation& operation) const {
  const ir::OpInfo& about = info(operation.op);
  if (about.effect == ir::Effect::plane && target.plane_dim == 1) return false;
  if (about.form == ir::Form::shuffle && !operation.amount) return false;
  return find(operation.op, operation.type, operation.math) != nullptr;
}

bool Dialect::reserves(std::string_view name) const {
  // A row's `as_{T}` stands for every name that starts with `as_`.
  const std::string family = std::string(name.substr(0, name.rfind('_') + 1)) + '{';
  const auto is_in = [&](const Spelling& row) {
    return has_word(row.use, name) || (family.size() > 1 && row.use.find(family) != std::string_view::npos);
  };
  return has_word(reserved, name.substr(0, name.find_last_not_of("0123456789") + 1)) ||
         std::ranges::any_of(spellings, is_in) || std::ranges::any_of(family_spellings(), is_in);
}

std::string_view function_name(ir::Op op) {
  switch (op) {
    case ir::Op::abs: return "fabs";
    case ir::Op::min: return "fmin";
    case ir::Op::max: return "fmax";
    case ir::Op::round: return "rint";
    case ir::Op::is_nan: return "isnan";
    case ir::Op::is_inf: return "isinf";
    default: return info(op).name;
  }
}

}  // namespace kiln::codegen::c_family
