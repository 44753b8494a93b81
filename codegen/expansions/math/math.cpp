#include "codegen/expansions/math/math.hpp"

#include <algorithm>

#include "codegen/expansions/math/formulas.hpp"
#include "ir/rewriter.hpp"

namespace kiln::ir {
namespace {

Id write_formula(Expr (*formula)(Expr), Builder& out, const Node& node) {
  return formula({out, node.operands[0]}).id();
}

Id write_formula(Expr (*formula)(Expr, Expr), Builder& out, const Node& node) {
  return formula({out, node.operands[0]}, {out, node.operands[1]}).id();
}

}  // namespace

Function expand_math(const Function& function, const std::function<bool(Op, Type)>& is_native) {
  const auto is_lacking = [&](const Node& node) {
    return is_math_function(node.op) && !node.type.is_small_float() && !is_native(node.op, node.type.element());
  };
  if (std::ranges::none_of(function.nodes, is_lacking)) return function;
  return replace_nodes(function, [&](Builder& out, const Node& node) {
    if (!is_lacking(node)) return Id::none;
    switch (node.op) {
#define KILN_MATH(name, form) \
  case Op::name: return write_formula(math::name, out, node);
#include <kiln/ir/ops.def>
      default: return Id::none;
    }
  });
}

}  // namespace kiln::ir
