#include "codegen/emit/c_family/names.hpp"

#include <kiln/codegen/compiler.hpp>

#include <fmt/format.h>

#include <algorithm>

#include "codegen/emit/c_family/arithmetic.hpp"

namespace kiln::codegen::c_family {
namespace {

// Keywords, the host's macros, and what a kernel refers to.
constexpr std::string_view kReserved =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t class compl"
    " concept const consteval constexpr constinit const_cast continue co_await co_return co_yield decltype default "
    "delete"
    " do double dynamic_cast else enum explicit export extern false float for friend goto if inline int long mutable"
    " namespace new noexcept not not_eq nullptr operator or or_eq private protected public register reinterpret_cast"
    " requires return short signed sizeof static static_assert static_cast struct switch template this thread_local"
    " throw true try typedef typeid typename typeof union unsigned using virtual void volatile wchar_t while xor xor_eq"
    " errno linux math_errhandling stderr stdin stdout unix"
    " plane_mask shared_memory ";

}  // namespace

bool is_reserved_in_c(const std::string& name) {
  const bool might_be_a_macro = std::ranges::any_of(name, [](char c) { return c >= 'A' && c <= 'Z'; });
  return might_be_a_macro || kReserved.find(' ' + name + ' ') != std::string_view::npos || Arithmetic::calls(name) ||
         name.starts_with("packed_") || name.starts_with("cl_") || name.starts_with("mma_") || name.ends_with("f16") ||
         name.ends_with("_to_f32") || ir::parse_type(name);
}

std::string Names::like(const std::string& wanted) {
  std::string base = safe_name(wanted);
  if (base.starts_with('_')) base = 'x' + base;
  if (is_reserved_(base) && !base.ends_with('_')) base += '_';
  std::string name = base;
  while (!taken_.insert(name).second) name = base + (base.ends_with('_') ? "" : "_") + std::to_string(count_++);
  return name;
}

std::string Names::fresh(ir::Type type) {
  const char letter = type.is_line() || type.is_float() ? 'v' : type.is_bool() ? 'c' : 'n';
  while (true) {
    std::string name = fmt::format("{}{}", letter, count_++);
    if (!taken_.contains(name)) return name;
  }
}

}  // namespace kiln::codegen::c_family
