#include "codegen/expansions/bits.hpp"

#include <algorithm>

#include "ir/expr.hpp"
#include "ir/rewriter.hpp"

namespace kiln::ir {
namespace {

Expr on_narrow(Op op, Expr a, Expr b) {
  const Type type = a.type();
  const std::uint32_t width = type.width();
  if (op == Op::mul_hi) {
    const Scalar wide = type.is_signed() ? Scalar::i32 : Scalar::u32;
    const Expr wide_a = cast(a, wide);
    return (wide_a * cast(b, wide)) >> width;
  }
  const Expr word = cast(cast(a, type.as_unsigned().scalar), Scalar::u32);
  switch (op) {
    case Op::leading_zeros: return apply(op, word) - (32 - width);
    case Op::trailing_zeros: return apply(op, word | (1U << width));
    case Op::reverse_bits: return apply(op, word) >> (32 - width);
    default: return apply(op, word);
  }
}

Expr on_halves(Op op, Expr a, Expr b) {
  if (op == Op::mul_hi) return mul_hi_by_halves(a, b);
  const Expr low = apply(op, cast(a, Scalar::u32));
  const Expr high = apply(op, cast(a >> 32, Scalar::u32));
  if (op == Op::popcount) return low + high;
  if (op == Op::reverse_bits) {
    const Expr top = cast(low, Scalar::u64) << 32;
    return top | cast(high, Scalar::u64);
  }
  const Expr near = op == Op::leading_zeros ? high : low;
  const Expr past = (op == Op::leading_zeros ? low : high) + 32;
  return select(near == 32, past, near);
}

}  // namespace

Expr mul_hi_by_halves(Expr signed_a, Expr signed_b) {
  const Expr a = cast(signed_a, Scalar::u64);
  const Expr b = cast(signed_b, Scalar::u64);
  const Expr a_low = a & UINT32_MAX;
  const Expr b_low = b & UINT32_MAX;
  const Expr a_high = a >> 32;
  const Expr b_high = b >> 32;
  const Expr lowest = (a_low * b_low) >> 32;
  const Expr first = (a_high * b_low) + lowest;
  const Expr carried = first & UINT32_MAX;
  const Expr second = ((a_low * b_high) + carried) >> 32;
  const Expr carries = (first >> 32) + second;
  Expr high = (a_high * b_high) + carries;
  if (signed_a.type().is_unsigned()) return high;
  // Read as unsigned, a negative factor is 2^64 too large.
  high = high - select(signed_a < 0, b, 0);
  return high - select(signed_b < 0, a, 0);
}

Function expand_bit_operations(const Function& function, const std::function<bool(Op, Type)>& is_native) {
  const auto is_lacking = [&](const Node& node) {
    return is_bit_operation(node.op) && !is_native(node.op, node.type.element());
  };
  if (std::ranges::none_of(function.nodes, is_lacking)) return function;
  return replace_nodes(function, [&](Builder& out, const Node& node) {
    if (!is_lacking(node)) return Id::none;
    const Op op = node.op;
    const std::uint32_t width = node.type.width();
    const Expr a(out, node.operands.front());
    const Expr b(out, node.operands.back());
    return cast(width < 32 ? on_narrow(op, a, b) : on_halves(op, a, b), node.type.scalar).id();
  });
}

}  // namespace kiln::ir
