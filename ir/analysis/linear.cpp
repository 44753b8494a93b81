#include "ir/analysis/linear.hpp"

#include <algorithm>
#include <map>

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

LinearForm::LinearForm(const Function& function, Id value) {
  constexpr int kMaxDepth = 7;
  const Type type = function[value].type;
  std::map<Id, Bits> scales;
  Bits constant = 0;
  const auto add = [&](const auto& self, Id id, Bits scale, int depth) -> void {
    const Node& node = function[id];
    const LinearTerms parts(function, node);
    if (node.op == Op::constant) {
      constant += scale * node.immediate;
    } else if (depth > 0 && parts.has_constant_strides()) {
      for (const LinearTerm& part : parts)
        self(self, part.value, (part.is_negated ? 0 - scale : scale) * part.scale, depth - 1);
    } else if (depth > 0 && node.op == Op::cast && function[node.operands[0]].type.is_integer() &&
               function[node.operands[0]].type.width() >= type.width()) {
      self(self, node.operands[0], scale, depth - 1);
    } else {
      scales[id] += scale;
    }
  };
  add(add, value, 1, kMaxDepth);
  for (const auto& [id, scale] : scales) {
    if ((scale & type.all_ones()) != 0) terms.emplace_back(id, scale & type.all_ones());
  }
  const std::uint32_t unused = 64 - type.width();
  offset = static_cast<std::int64_t>(constant << unused) >> unused;
}

Bits LinearForm::scale_of(Id value) const {
  const auto found = std::ranges::find(terms, value, &std::pair<Id, Bits>::first);
  return found == terms.end() ? 0 : found->second;
}

OffsetIndex split_offset(const Function& function, Id index) {
  const Node& sum = function[index];
  const std::optional<Bits> offset = sum.op == Op::add ? function.constant(sum.operands[1]) : std::nullopt;
  return offset ? OffsetIndex{sum.operands[0], *offset} : OffsetIndex{index, 0};
}

}  // namespace kiln::ir
