#pragma once

#include <concepts>
#include <initializer_list>
#include <variant>

#include "ir/builder.hpp"

namespace kiln::ir {

// A value and the builder that extends it, so that an expansion reads as a formula. Each operator adds one node at
// once.
class Expr {
 public:
  Expr(Builder& builder, Id id) : builder_(&builder), id_(id) {}

  [[nodiscard]] Builder& builder() const { return *builder_; }
  [[nodiscard]] Id id() const { return id_; }
  [[nodiscard]] Type type() const { return builder_->type(id_); }

 private:
  Builder* builder_;
  Id id_;
};

// A value, or a host number that takes the type and lanes of the value beside it. An integer wraps to an integer type.
class Operand {
 public:
  // NOLINTBEGIN(google-explicit-constructor): the conversions are the purpose.
  Operand(Expr value) : value_(value) {}
  Operand(double number) : value_(number) {}
  Operand(std::integral auto number) : value_(static_cast<std::int64_t>(number)) {}
  // NOLINTEND(google-explicit-constructor)

  [[nodiscard]] const Expr* value() const { return std::get_if<Expr>(&value_); }

  // The value itself, or the number as a constant of that type.
  [[nodiscard]] Id as(Builder& builder, Type type) const;

 private:
  std::variant<Expr, double, std::int64_t> value_;
};

// An operation whose operands have one type. At least one of them is a value.
Expr apply(Op op, std::initializer_list<Operand> operands);

template <std::convertible_to<Operand>... Operands>
Expr apply(Op op, Operands... operands) {
  return apply(op, {Operand(operands)...});
}

// A number with the type and lanes of `model`.
Expr like(Expr model, Operand number);

// At least one arm is a value.
Expr select(Expr condition, Operand if_true, Operand if_false);

// These keep the lanes, and add nothing if the value has that type.
Expr cast(Expr value, Scalar to);
Expr cast_in_range(Expr value, Scalar to);
Expr bitcast(Expr value, Scalar to);

// Whether any lane of a bool is true, as a scalar.
Expr any_lane(Expr condition);

// A branch on a scalar condition. Each arm is a callable that returns an `Expr`.
template <class Then, class Else>
Expr if_else(Expr condition, const Then& then_arm, const Else& else_arm) {
  Builder& builder = condition.builder();
  return {builder, builder.if_else(condition.id(), [&] { return then_arm().id(); }, [&] { return else_arm().id(); })};
}

inline Expr operator-(Expr a) { return apply(Op::neg, a); }
inline Expr operator~(Expr a) { return apply(Op::bit_not, a); }
inline Expr operator!(Expr a) { return apply(Op::bit_not, a); }
inline Expr operator+(Operand a, Operand b) { return apply(Op::add, a, b); }
inline Expr operator-(Operand a, Operand b) { return apply(Op::sub, a, b); }
inline Expr operator*(Operand a, Operand b) { return apply(Op::mul, a, b); }
inline Expr operator/(Operand a, Operand b) { return apply(Op::div, a, b); }
inline Expr operator%(Operand a, Operand b) { return apply(Op::rem, a, b); }
inline Expr operator&(Operand a, Operand b) { return apply(Op::bit_and, a, b); }
inline Expr operator|(Operand a, Operand b) { return apply(Op::bit_or, a, b); }
inline Expr operator^(Operand a, Operand b) { return apply(Op::bit_xor, a, b); }
inline Expr operator<<(Operand a, Operand b) { return apply(Op::shl, a, b); }
inline Expr operator>>(Operand a, Operand b) { return apply(Op::shr, a, b); }
inline Expr operator==(Operand a, Operand b) { return apply(Op::eq, a, b); }
inline Expr operator!=(Operand a, Operand b) { return apply(Op::ne, a, b); }
inline Expr operator<(Operand a, Operand b) { return apply(Op::lt, a, b); }
inline Expr operator<=(Operand a, Operand b) { return apply(Op::le, a, b); }
inline Expr operator>(Operand a, Operand b) { return apply(Op::lt, b, a); }
inline Expr operator>=(Operand a, Operand b) { return apply(Op::le, b, a); }

inline Expr abs(Expr a) { return apply(Op::abs, a); }
inline Expr min(Operand a, Operand b) { return apply(Op::min, a, b); }
inline Expr max(Operand a, Operand b) { return apply(Op::max, a, b); }
inline Expr fma(Operand a, Operand b, Operand c) { return apply(Op::fma, a, b, c); }

}  // namespace kiln::ir
