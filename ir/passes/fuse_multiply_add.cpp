#include "ir/passes/fuse_multiply_add.hpp"

#include <algorithm>

#include "ir/analysis/structure.hpp"
#include "ir/rewriter.hpp"

namespace kiln::ir {
namespace {

bool is_fusable_sum(const Node& node) {
  return (node.op == Op::add || node.op == Op::sub) && node.type.is_float() && !node.type.is_small_float() &&
         node.operands[0] != node.operands[1];
}

class Fuser : public Rewriter {
 public:
  explicit Fuser(const Function& function) : Rewriter(function), product_of_(function.nodes.size(), Id::none) {
    Ids products;
    NodeTable<Ids> sums(function.nodes.size());
    walk(function, [&](Id id, const Node& node) {
      if (!is_fusable_sum(node)) return;
      for (const Id operand : node.operands) {
        if (function[operand].op != Op::mul) continue;
        if (sums[operand].empty()) products.push_back(operand);
        sums[operand].push_back(id);
      }
    });

    // A sum of two products can fuse only one. The other is then rounded there, and so everywhere.
    const NodeTable<std::uint32_t> uses = count_uses(function);
    const auto is_free = [&](Id sum) { return product_of_[sum] == Id::none; };
    for (const Id product : products) {
      if (sums[product].size() != uses[product] || !std::ranges::all_of(sums[product], is_free)) continue;
      for (const Id sum : sums[product]) product_of_[sum] = product;
    }
  }

 private:
  void visit(Id id, const Node& node) override {
    const Id product = product_of_[id];
    if (product == Id::none) {
      copy(id, node);
      return;
    }
    const bool is_first = node.operands[0] == product;
    Ids operands = mapped(source()[product].operands);
    operands.push_back(mapped(node.operands[is_first ? 1 : 0]));
    if (node.op == Op::sub) {
      Id& negated = operands[is_first ? 2 : 0];
      negated = out().emit(Op::neg, {negated});
    }
    map(id, out().emit(Op::fma, std::move(operands)));
  }

  NodeTable<Id> product_of_;  // The product that each sum is fused with, if any.
};

}  // namespace

Function fuse_multiply_add(const Function& function) {
  return function.math == Math::strict ? function : Fuser(function).run();
}

}  // namespace kiln::ir
