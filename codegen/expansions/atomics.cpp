#include "codegen/expansions/atomics.hpp"

#include "codegen/expansions/retry.hpp"
#include "ir/rewriter.hpp"

namespace kiln::ir {
namespace {

class SwapLoops : public Rewriter {
 public:
  SwapLoops(const Function& function, const std::vector<ResourceId>& arrays)
      : Rewriter(function), is_expanded_(function.resources.size()) {
    for (const ResourceId array : arrays) {
      target()[array].type = function[array].type.as_unsigned();
      is_expanded_[array] = true;
    }
  }

 private:
  void visit(Id id, const Node& node) override {
    if (!is_access(node.op) || !is_expanded_[node.resource()]) {
      copy(id, node);
      return;
    }
    const Type own = source()[node.resource()].type;
    Ids operands = mapped(node.operands);
    const bool moves_bits = !is_atomic(node.op) || node.op == Op::atomic_swap || node.op == Op::atomic_compare_swap;
    for (std::size_t index = 1; moves_bits && index < arity(node.op); ++index)
      operands[index] = out().emit(Op::bitcast, own.as_unsigned(), {operands[index]});
    const Id bits = moves_bits ? out().access(node.op, node.resource(), std::move(operands))
                               : retry_atomic(out(), node.op, node.resource(), std::move(operands));
    if (node.op != Op::store) map(id, out().emit(Op::bitcast, own, {bits}));
  }

  ResourceTable<bool> is_expanded_;
};

}  // namespace

// The first guess is zero, not a load: a plain load would race with other units' atomics.
Id retry_atomic(Builder& out, Op op, ResourceId array, Ids operands) {
  const Type type = out.type(operands[1]);
  const Type word = type.as_unsigned();
  const Id loop = out.add_loop({out.constant(word, 0)});
  out.enter(out.function()[loop].regions[0]);
  const Id expected = out.function().arguments(out.function()[loop])[0];
  const Id updated = out.emit(arithmetic_of(op), {out.emit(Op::bitcast, type, {expected}), operands[1]});
  operands[1] = out.emit(Op::bitcast, word, {updated});
  operands.insert(operands.begin() + 1, expected);
  const Id seen = out.access(Op::atomic_compare_swap, array, std::move(operands));
  out.jump_if(out.emit(Op::eq, {seen, expected}), Op::break_, {seen});
  out.emit(Op::continue_, {seen});
  out.leave();
  return out.add_result(loop, word);
}

Function expand_atomics(const Function& function, const std::function<bool(const Node&)>& is_native) {
  std::vector<ResourceId> arrays;
  walk(function, [&](Id, const Node& node) {
    if (is_atomic(node.op) && !is_native(node)) arrays.push_back(node.resource());
  });
  return arrays.empty() ? function : SwapLoops(function, arrays).run();
}

}  // namespace kiln::ir
