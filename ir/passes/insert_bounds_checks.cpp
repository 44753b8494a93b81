#include "ir/passes/insert_bounds_checks.hpp"

#include "ir/rewriter.hpp"

namespace kiln::ir {

Function insert_bounds_checks(const Function& function, bool large_buffers) {
  Function result = replace_nodes(function, [&](Builder& out, const Node& node) {
    if (!is_access(node.op)) return Id::none;
    const Type index_type = large_buffers && function[node.resource()].space == Space::buffer ? kU64 : kU32;
    Ids operands = node.operands;
    const Id index = operands[0];
    operands[0] = out.cast(index, index_type.scalar);
    if (function.bounds == Bounds::checked) {
      // A negative index becomes a number past any length of this width, so one comparison tests both ends.
      const Type wide = out.type(index).width() > index_type.width() ? kU64 : index_type;
      const Id length = out.cast(out.query(Op::length, node.resource(), index_type), wide.scalar);
      const Id inside = out.emit(Op::lt, {out.cast(index, wide.scalar), length});
      if (node.guard() == Id::none) {
        operands.push_back(inside);
      } else {
        operands.back() = out.emit(Op::bit_and, {node.guard(), inside});
      }
    }
    return out.access(node.op, node.resource(), std::move(operands));
  });
  result.bounds = Bounds::unchecked;
  return result;
}

bool has_bounds_check(const Function& function, const Node& access) {
  if (access.guard() == Id::none) return false;
  const Node& test = function[access.guard()];
  if (test.op != Op::lt || test.operands[0] != access.operands[0]) return false;
  const Resource& array = function[access.resource()];
  const Node& limit = function[test.operands[1]];
  if (limit.op == Op::length) return limit.resource() == access.resource() && array.length_scale == 1;
  return !array.is_parameter() && function.constant(test.operands[1]) == array.length;
}

Id add_checked_load(Builder& out, ResourceId array, Ids operands) {
  const Id index = operands[0];
  Id length = out.query(Op::length, array, out.type(index));
  if (const std::uint32_t scale = out.function()[array].length_scale; scale != 1)
    length = out.emit(Op::mul, {length, out.constant(out.type(index), scale)});
  const Id inside = out.emit(Op::lt, {index, length});
  return out.access(Op::load, array,
                    {index, operands.size() == 1 ? inside : out.emit(Op::bit_and, {operands[1], inside})});
}

}  // namespace kiln::ir
