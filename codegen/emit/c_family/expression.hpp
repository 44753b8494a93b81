#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

namespace kiln::codegen::c_family {

enum class Precedence : std::uint8_t {
  conditional,
  logical_or,
  logical_and,
  bit_or,
  bit_xor,
  bit_and,
  comparison,
  shift,
  sum,
  product,
  prefix,
  primary,
};

struct Expression {
  std::string text;
  Precedence precedence = Precedence::primary;
};

// These add the parentheses that C needs, and those that a reader would.
Expression binary(const Expression& left, std::string_view symbol, const Expression& right);
Expression prefix(std::string_view symbol, const Expression& operand);
Expression conditional(const Expression& condition, const Expression& if_true, const Expression& if_false);
Expression call(std::string_view function, std::initializer_list<Expression> arguments);

// A scalar's expression. In C it has the scalar's own type, unless it is a literal narrower than `int`.
struct Term : Expression {
  // An unsigned expression with the same low bits, so that a chain of wrapping operations converts only at its ends.
  std::optional<Expression> as_unsigned{};

  // A condition's opposite, where that has a neater form than `!`.
  std::optional<Expression> opposite{};

  [[nodiscard]] Expression negated() const { return opposite ? *opposite : prefix("!", *this); }
};

}  // namespace kiln::codegen::c_family
