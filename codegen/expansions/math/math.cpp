#include "codegen/expansions/math/math.hpp"
#include "ir/rewriter.hpp"

#include "codegen/expansions/math/formulas.hpp"

namespace kiln::ir {
namespace {

using UnaryFormula = Expr (*)(Expr);
using BinaryFormula = Expr (*)(Expr, Expr);

UnaryFormula unary_formula(Op op) {
  switch (op) {
    case Op::exp: return math::exp;
    case Op::expm1: return math::expm1;
    case Op::log: return math::log;
    case Op::log1p: return math::log1p;
    case Op::sin: return math::sin;
    case Op::cos: return math::cos;
    case Op::tan: return math::tan;
    case Op::tanh: return math::tanh;
    case Op::erf: return math::erf;
    case Op::erfc: return math::erfc;
    case Op::asin: return math::asin;
    case Op::acos: return math::acos;
    case Op::atan: return math::atan;
    case Op::sinh: return math::sinh;
    case Op::cosh: return math::cosh;
    case Op::asinh: return math::asinh;
    case Op::acosh: return math::acosh;
    case Op::atanh: return math::atanh;
    case Op::exp2: return math::exp2;
    case Op::log2: return math::log2;
    case Op::log10: return math::log10;
    case Op::cbrt: return math::cbrt;
    default: return nullptr;
  }
}

BinaryFormula binary_formula(Op op) {
  switch (op) {
    case Op::pow: return math::pow;
    case Op::atan2: return math::atan2;
    case Op::hypot: return math::hypot;
    case Op::fmod: return math::fmod;
    case Op::copysign: return math::copy_sign;
    default: return nullptr;
  }
}

Function expand_math(const Function& function, Scalar scalar, const OpFilter& wanted) {
  return replace_nodes(function, [&](Builder& builder, const Node& node) {
    if (node.type.scalar != scalar || (wanted && !wanted(node.op))) return Id::none;
    const auto operand = [&](std::size_t index) { return Expr(builder, node.operands[index]); };
    if (const UnaryFormula formula = unary_formula(node.op)) return formula(operand(0)).id();
    if (const BinaryFormula formula = binary_formula(node.op)) return formula(operand(0), operand(1)).id();
    return Id::none;
  });
}

}  // namespace

bool is_math_function(Op op) { return unary_formula(op) != nullptr || binary_formula(op) != nullptr; }

Function expand_f32_math(const Function& function, const OpFilter& wanted) {
  return expand_math(function, Scalar::f32, wanted);
}

Function expand_f64_math(const Function& function, const OpFilter& wanted) {
  return expand_math(function, Scalar::f64, wanted);
}

}  // namespace kiln::ir
