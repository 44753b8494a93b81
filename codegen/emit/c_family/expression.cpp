#include "codegen/emit/c_family/expression.hpp"

#include <fmt/format.h>

namespace kiln::codegen::c_family {
namespace {

Precedence precedence_of(std::string_view symbol) {
  if (symbol == "*" || symbol == "/" || symbol == "%") return Precedence::product;
  if (symbol == "+" || symbol == "-") return Precedence::sum;
  if (symbol == "<<" || symbol == ">>") return Precedence::shift;
  if (symbol == "&") return Precedence::bit_and;
  if (symbol == "^") return Precedence::bit_xor;
  if (symbol == "|") return Precedence::bit_or;
  if (symbol == "&&") return Precedence::logical_and;
  return symbol == "||" ? Precedence::logical_or : Precedence::comparison;
}

// The loosest operand that an operator takes bare.
Precedence loosest_operand(Precedence own) {
  switch (own) {
    case Precedence::sum: return Precedence::product;
    case Precedence::comparison: return Precedence::sum;
    case Precedence::logical_and:
    case Precedence::logical_or: return Precedence::comparison;
    default: return Precedence::prefix;
  }
}

std::string at_least(Precedence precedence, const Expression& expression) {
  return expression.precedence >= precedence ? expression.text : "(" + expression.text + ")";
}

}  // namespace

Expression binary(const Expression& left, std::string_view symbol, const Expression& right) {
  const Precedence own = precedence_of(symbol);
  const bool chains = left.precedence == own && own != Precedence::comparison;
  return {fmt::format("{} {} {}", chains ? left.text : at_least(loosest_operand(own), left), symbol,
                      at_least(loosest_operand(own), right)),
          own};
}

Expression prefix(std::string_view symbol, const Expression& operand) {
  return {std::string(symbol) + at_least(Precedence::primary, operand), Precedence::prefix};
}

Expression conditional(const Expression& condition, const Expression& if_true, const Expression& if_false) {
  constexpr Precedence kAny = Precedence::logical_or;
  return {fmt::format("{} ? {} : {}", at_least(kAny, condition), at_least(kAny, if_true), at_least(kAny, if_false)),
          Precedence::conditional};
}

Expression call(std::string_view function, std::initializer_list<Expression> arguments) {
  std::string text = std::string(function) + '(';
  for (const Expression& argument : arguments)
    text += &argument == arguments.begin() ? argument.text : ", " + argument.text;
  return {text + ')'};
}

}  // namespace kiln::codegen::c_family
