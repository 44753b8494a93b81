#include "ir/analysis/linear.hpp"

namespace kiln::ir {

LinearTerms::LinearTerms(const Function& function, const Node& node) {
  const auto add = [&](LinearTerm term) { terms_[count_++] = term; };
  const Ids& operands = node.operands;
  switch (node.op) {
    case Op::add:
    case Op::sub:
      add({operands[0]});
      add({.value = operands[1], .is_negated = node.op == Op::sub});
      break;
    case Op::neg: add({.value = operands[0], .is_negated = true}); break;
    case Op::mul:
      if (const std::optional<Bits> right = function.constant(operands[1])) {
        add({operands[0], *right});
      } else if (const std::optional<Bits> left = function.constant(operands[0])) {
        add({operands[1], *left});
      } else {
        add({operands[0], 1, operands[1]});
        add({operands[1], 1, operands[0]});
      }
      break;
    case Op::shl:
      if (const std::optional<Bits> count = function.constant(operands[1]))
        add({operands[0], Bits{1} << (*count % node.type.width())});
      break;
    default: break;
  }
}

OffsetIndex split_offset(const Function& function, Id index) {
  const Node& sum = function[index];
  const std::optional<Bits> offset = sum.op == Op::add ? function.constant(sum.operands[1]) : std::nullopt;
  return offset ? OffsetIndex{sum.operands[0], *offset} : OffsetIndex{index, 0};
}

}  // namespace kiln::ir
