#include "codegen/workarounds/widen_indices.hpp"

#include <algorithm>

#include "ir/analysis/linear.hpp"
#include "ir/expr.hpp"
#include "ir/rewriter.hpp"

namespace kiln::ir {
namespace {

// Keeps `rest` within an i32, for cubes of up to 1,024 units.
constexpr Bits kMaxStride = 1 << 16;

// A value is `rest + stride * unit_pos_x`. A stride of 0 says nothing.
struct Split {
  Bits stride = 0;
  Id rest = Id::none;
};

class Widener : public Rewriter {
 public:
  explicit Widener(const Function& function) : Rewriter(function), splits_(function.nodes.size()) {}

 private:
  void visit(Id id, const Node& node) override {
    if (is_access(node.op) && splits_[node.operands[0]].stride != 0) {
      const Split& index = splits_[node.operands[0]];
      const Expr rest = cast(cast({out(), index.rest}, Scalar::i32), Scalar::u64);
      const Expr own = Expr(out(), out().position(Op::unit_pos, Axis::x, kU64)) * index.stride;
      Ids operands = mapped(node.operands);
      operands[0] = (rest + own).id();
      map(id, out().access(node.op, node.resource(), std::move(operands)));
      return;
    }
    copy(id, node);
    if (node.type == kU32) splits_[id] = split(node);
  }

  // What no access uses is dead code.
  Split split(const Node& node) {
    if (node.op == Op::unit_pos && node.axis() == Axis::x) return {1, out().constant(kU32, 0)};
    const LinearTerms terms(source(), node);
    const auto* moving =
        std::ranges::find_if(terms, [&](const LinearTerm& term) { return splits_[term.value].stride != 0; });
    if (moving == terms.end() || !terms.has_constant_strides() || moving->is_negated) return {};
    const Split part = splits_[moving->value];
    const Bits stride = part.stride * moving->scale;
    if (stride == 0 || stride > kMaxStride) return {};
    const Id other = node.operands[node.operands[0] == moving->value ? 1 : 0];
    return {stride, out().emit(node.op, {part.rest, mapped(other)})};
  }

  NodeTable<Split> splits_;
};

}  // namespace

Function widen_indices(const Function& function) { return Widener(function).run(); }

}  // namespace kiln::ir
