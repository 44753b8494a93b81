#include "codegen/workarounds/widen_indices.hpp"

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
    if (node.op != Op::add && node.op != Op::sub && node.op != Op::mul && node.op != Op::shl) return {};
    const bool commutes = node.op == Op::add || node.op == Op::mul;
    const std::size_t side = splits_[node.operands[0]].stride == 0 && commutes ? 1 : 0;
    const Split part = splits_[node.operands[side]];
    const Id other = node.operands[1 - side];
    Bits stride = part.stride;
    if (node.op == Op::mul || node.op == Op::shl) {
      const std::optional<Bits> factor = source().constant(other);
      if (!factor) return {};
      stride = node.op == Op::mul ? stride * *factor : stride << (*factor % 32);
    }
    if (stride == 0 || stride > kMaxStride) return {};
    return {stride, out().emit(node.op, {part.rest, mapped(other)})};
  }

  NodeTable<Split> splits_;
};

}  // namespace

Function widen_indices(const Function& function) { return Widener(function).run(); }

}  // namespace kiln::ir
