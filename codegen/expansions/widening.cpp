#include "codegen/expansions/widening.hpp"

#include <algorithm>

#include "ir/expr.hpp"
#include "ir/rewriter.hpp"

namespace kiln::ir {
namespace {

bool is_narrow(Type type) { return type.is_integer() && type.width() < 32; }

Type widened(Type type) {
  return is_narrow(type) ? type.with_scalar(type.is_signed() ? Scalar::i32 : Scalar::u32) : type;
}

Bits extended(Type type, Bits bits) { return static_cast<Bits>(type.extend(bits)) & widened(type).all_ones(); }

bool may_leave_range(Op op) {
  switch (op) {
    case Op::read:
    case Op::add:
    case Op::sub:
    case Op::mul:
    case Op::neg:
    case Op::abs:
    case Op::shl:
    case Op::bit_not:
    case Op::cast:
    case Op::cast_in_range:
    case Op::bitcast: return true;
    default: return false;
  }
}

Expr wrapped(Expr value, Type narrow) {
  const std::uint32_t spare = 32 - narrow.width();
  return narrow.is_signed() ? (value << spare) >> spare : value & narrow.all_ones();
}

class Widener : public Rewriter {
 public:
  explicit Widener(const Function& function) : Rewriter(function) {
    for (Resource& resource : target().resources) {
      for (Bits& bits : resource.contents) bits = extended(resource.type, bits);
      resource.type = widened(resource.type);
    }
  }

 private:
  void visit(Id id, const Node& node) override {
    if (!is_narrow(node.type)) {
      copy(id, node);
      for (const Id result : mapped(node.results)) target()[result].type = widened(target()[result].type);
      return;
    }
    const Bits immediate = node.op == Op::constant ? extended(node.type, node.immediate) : node.immediate;
    const Expr value(out(), out().emit(node.op, widened(node.type), mapped(node.operands), immediate));
    map(id, (may_leave_range(node.op) ? wrapped(value, node.type) : value).id());
  }
};

}  // namespace

Function widen_integers(const Function& function) {
  const auto has_narrow_type = [](const auto& typed) { return is_narrow(typed.type); };
  const bool has_any =
      std::ranges::any_of(function.nodes, has_narrow_type) || std::ranges::any_of(function.resources, has_narrow_type);
  return has_any ? Widener(function).run() : function;
}

}  // namespace kiln::ir
