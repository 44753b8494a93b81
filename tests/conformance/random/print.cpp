#include <fmt/format.h>
#include <fmt/ranges.h>

#include <sstream>

#include "tests/conformance/random/program.hpp"

namespace kiln::conformance::random {
namespace {

// In the order of the kinds. {0} is the number, and {1} to {3} are the operands.
// clang-format off
constexpr auto kExpressions = std::to_array<const char*>({
    "{0}", "v{0}", "i{0}", "argument", "absolute_pos()", "unit_pos()", "unit_pos_x()", "unit_pos_y()", "cube_pos()",
    "input[{1}]", "slot({1})", "local{0}[{1}]", "shared{0}[{1}]", "u8({1})", "i16({1})",
    "({1} + {2})", "({1} - {2})", "({1} * {2})", "({1} / {2})", "({1} % {2})", "(i32({1}) / i32({2}))",
    "({1} & {2})", "({1} | {2})", "({1} ^ {2})", "({1} << {2})", "({1} >> {2})", "(i32({1}) >> {2})",
    "min({1}, {2})", "max({1}, {2})", "select({1}, {2}, {3})",
    "({1} < {2})", "({1} <= {2})", "(i32({1}) < i32({2}))", "({1} == {2})", "({1} != {2})",
    "({1} && {2})", "({1} || {2})", "!{1}"});

// {3} is the depth of a loop.
constexpr auto kStatements = std::to_array<const char*>({
    "v{0} = {1}",
    "slot({1}) = 31 * itself + {2}",
    "local{0}[{1}] = {2}",
    "atomic_add(totals, {1}, {2})",
    "t = {1}; sync_cube(); shared{0}[(unit_pos() + {2}) % cube_dim()] = t; sync_cube()",
    "v0 = uniform_load(shared{0}, {1})",
    "v{0} = plane_sum({1})",
    "with a new local{0}:",
    "if {1}:",
    "for i{3} in range({1}, {2}, {0}):",
    "for i{3} in range({1}, {2}, -{0}):",
    "for i{3} from 1, for a few trips, while {1}:",
    "break_if {1}",
    "continue_if {1}",
    "return_if {1}"});
// clang-format on

static_assert(kExpressions.size() == static_cast<u32>(Expression::Kind::negation) + 1);
static_assert(kStatements.size() == static_cast<u32>(Statement::Kind::return_if) + 1);

std::string operand(const std::vector<Expression>& expressions, u32 i) {
  if (i >= expressions.size()) return {};
  const auto& [kind, number, operands] = expressions[i];
  return fmt::format(fmt::runtime(kExpressions.at(static_cast<u32>(kind))), number, operand(operands, 0),
                     operand(operands, 1), operand(operands, 2));
}

void print(std::ostream& out, const Block& block, const std::string& indent, u32 loops) {
  using enum Statement::Kind;
  for (const auto& [kind, number, operands, body, otherwise] : block) {
    out << indent
        << fmt::format(fmt::runtime(kStatements.at(static_cast<u32>(kind))), number, operand(operands, 0),
                       operand(operands, 1), loops)
        << '\n';
    print(out, body, indent + "  ", kind == count_up || kind == count_down || kind == while_loop ? loops + 1 : loops);
    if (!otherwise.empty()) out << indent << "else:\n";
    print(out, otherwise, indent + "  ", loops);
  }
}

}  // namespace

std::string to_string(const Program& program) {
  std::ostringstream out;
  out << program.grid << "\nargument = " << program.argument
      << fmt::format("\ninput = {}", fmt::join(program.input, " "))
      << fmt::format("\nslot(s) is slots[absolute_pos() * {} + s % {} * {}]\n", program.unit_stride, kSlots,
                     program.slot_stride);
  print(out, program.body, "", 0);
  return out.str();
}

}  // namespace kiln::conformance::random
