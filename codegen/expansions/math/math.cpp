#include "codegen/expansions/math/math.hpp"

#include <kiln/support/error.hpp>

#include <algorithm>
#include <map>
#include <set>
#include <vector>

#include "codegen/expansions/math/formulas.hpp"
#include "ir/rewriter.hpp"

namespace kiln::ir {
namespace {

Expr write_formula(Expr (*formula)(Expr), Expr x, Expr /*y*/) { return formula(x); }
Expr write_formula(Expr (*formula)(Expr, Expr), Expr x, Expr y) { return formula(x, y); }

class MathExpander final : public Rewriter {
 public:
  MathExpander(const Function& function, std::function<bool(const Node&)> is_lacking)
      : Rewriter(function), is_lacking_(std::move(is_lacking)) {
    for (const Node& node : function.nodes) {
      if (node.op == Op::sin && is_lacking_(node)) sine_arguments_.insert(node.operands[0]);
      if (node.op == Op::cos && is_lacking_(node)) cosine_arguments_.insert(node.operands[0]);
    }
  }

 private:
  void visit(Id id, const Node& node) override { is_lacking_(node) ? map(id, expand(node).id()) : copy(id, node); }

  // A region's values are not visible after it.
  void visit_region(RegionId region) override {
    const std::size_t outer = paired_.size();
    Rewriter::visit_region(region);
    for (; paired_.size() > outer; paired_.pop_back()) pairs_.erase(paired_.back());
  }

  Expr expand(const Node& node) {
    const Id argument = node.operands.front();
    if (node.op == Op::sin && cosine_arguments_.contains(argument)) return pair_of(argument).sine;
    if (node.op == Op::cos && sine_arguments_.contains(argument)) return pair_of(argument).cosine;
    const Expr x(out(), mapped(argument));
    const Expr y(out(), mapped(node.operands.back()));
    switch (node.op) {
#define KILN_MATH(name, form) \
  case Op::name: return write_formula(math::name, x, y);
#include <kiln/ir/ops.def>
      default: support::internal_error("only a math function has a formula");
    }
  }

  // `simplify` does not merge two branches, so it could not find that a sine and a cosine share their reduction.
  math::SineAndCosine pair_of(Id argument) {
    if (!pairs_.contains(argument)) {
      pairs_.emplace(argument, math::sin_and_cos({out(), mapped(argument)}));
      paired_.push_back(argument);
    }
    return pairs_.at(argument);
  }

  std::function<bool(const Node&)> is_lacking_;
  std::set<Id> sine_arguments_;
  std::set<Id> cosine_arguments_;
  std::map<Id, math::SineAndCosine> pairs_;
  std::vector<Id> paired_;  // The keys of `pairs_`, in the order in which they were added.
};

}  // namespace

Function expand_math(const Function& function, const std::function<bool(Op, Type)>& is_native) {
  const auto is_lacking = [&](const Node& node) {
    return is_math_function(node.op) && !node.type.is_small_float() && !is_native(node.op, node.type.element());
  };
  if (std::ranges::none_of(function.nodes, is_lacking)) return function;
  return MathExpander(function, is_lacking).run();
}

}  // namespace kiln::ir
