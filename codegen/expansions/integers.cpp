#include "codegen/expansions/integers.hpp"

#include <algorithm>

#include "ir/expr.hpp"
#include "ir/rewriter.hpp"

namespace kiln::ir {
namespace {

// All ones for a negative number, and otherwise zero.
Expr sign_mask(Expr x) { return x >> (x.type().width() - 1); }

// `result`, or where it has overflowed, the end of the signed range that has the sign of `side`.
Expr unless(Expr overflows, Expr result, Expr side) {
  return select(overflows, sign_mask(side) ^ (side.type().all_ones() >> 1), result);
}

Expr saturating_add(Expr a, Expr b) {
  if (a.type().is_unsigned()) return a + min(b, ~a);
  const Expr sum = a + b;
  const Expr turned = sum ^ a;
  return unless((turned & (sum ^ b)) < 0, sum, a);
}

Expr saturating_sub(Expr a, Expr b) {
  if (a.type().is_unsigned()) return max(a, b) - b;
  const Expr difference = a - b;
  const Expr turned = difference ^ a;
  return unless((turned & (a ^ b)) < 0, difference, a);
}

Expr saturating_mul(Expr a, Expr b) {
  const Expr low = a * b;
  const Expr high = apply(Op::mul_hi, a, b);
  return a.type().is_unsigned() ? select(high != 0, -1, low) : unless(high != sign_mask(low), low, high);
}

Expr packed_dot(Expr a, Expr b, Expr sum) {
  for (int above = 24; above >= 0; above -= 8) {
    const Expr byte = (a << above) >> 24;
    sum = sum + (byte * ((b << above) >> 24));
  }
  return sum;
}

}  // namespace

Function expand_integer_operations(const Function& function, const std::function<bool(Op)>& is_native) {
  const auto is_lacking = [&](const Node& node) { return is_integer_operation(node.op) && !is_native(node.op); };
  if (std::ranges::none_of(function.nodes, is_lacking)) return function;
  return replace_nodes(function, [&](Builder& out, const Node& node) {
    if (!is_lacking(node)) return Id::none;
    const auto operand = [&](std::size_t index) { return Expr(out, node.operands[index]); };
    switch (node.op) {
      case Op::saturating_add: return saturating_add(operand(0), operand(1)).id();
      case Op::saturating_sub: return saturating_sub(operand(0), operand(1)).id();
      case Op::saturating_mul: return saturating_mul(operand(0), operand(1)).id();
      case Op::packed_dot: return packed_dot(operand(0), operand(1), operand(2)).id();
      default: return Id::none;
    }
  });
}

}  // namespace kiln::ir
