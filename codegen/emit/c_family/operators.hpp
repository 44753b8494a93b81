#pragma once

#include <kiln/ir/op.hpp>

#include <algorithm>
#include <array>
#include <span>
#include <string_view>

// The operators that C and WGSL have in common.
namespace kiln::codegen::c_family {

struct Symbol {
  ir::Op op;
  std::string_view text;
};

inline constexpr auto kOperators = std::to_array<Symbol>({
    {ir::Op::add, "+"},
    {ir::Op::sub, "-"},
    {ir::Op::mul, "*"},
    {ir::Op::div, "/"},
    {ir::Op::rem, "%"},
    {ir::Op::shl, "<<"},
    {ir::Op::shr, ">>"},
    {ir::Op::bit_and, "&"},
    {ir::Op::bit_or, "|"},
    {ir::Op::bit_xor, "^"},
    {ir::Op::eq, "=="},
    {ir::Op::ne, "!="},
    {ir::Op::lt, "<"},
    {ir::Op::le, "<="},
});
inline constexpr auto kLogic = std::to_array<Symbol>(
    {{ir::Op::bit_and, "&&"}, {ir::Op::bit_or, "||"}, {ir::Op::bit_xor, "!="}, {ir::Op::eq, "=="}, {ir::Op::ne, "!="}});

// With the operands swapped. None is a `>`, which after a `<` could close a template's list in WGSL.
inline constexpr auto kOpposites =
    std::to_array<Symbol>({{ir::Op::eq, "!="}, {ir::Op::ne, "=="}, {ir::Op::lt, "<="}, {ir::Op::le, "<"}});

// Empty if the table has none.
constexpr std::string_view symbol_of(std::span<const Symbol> table, ir::Op op) {
  const auto row = std::ranges::find(table, op, &Symbol::op);
  return row == table.end() ? "" : row->text;
}

}  // namespace kiln::codegen::c_family
