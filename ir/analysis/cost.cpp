#include "ir/analysis/cost.hpp"

namespace kiln::ir {

std::uint32_t cost(const Function& function, const Node& node) {
  switch (node.op) {
    case Op::constant:
    case Op::read:
    case Op::length:
    case Op::bitcast:
    case Op::yield: return 0;
    case Op::div:
    case Op::rem: return node.type.is_integer() && function.constant(node.operands[1]) ? 4 : kCostly;
    case Op::sqrt:
    case Op::rsqrt: return kCostly;
    default:
      if (is_math_function(node.op)) return node.type.scalar == Scalar::f64 ? 10 * kCostly : 3 * kCostly;
      if (!is_atomic(node.op)) return 1;
      return function[node.resource()].space == Space::shared ? 2 * kCostly : 10 * kCostly;
  }
}

}  // namespace kiln::ir
