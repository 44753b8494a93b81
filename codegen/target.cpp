#include <kiln/codegen/target.hpp>

#include "codegen/back_end.hpp"
#include "codegen/expansions/bits.hpp"
#include "codegen/expansions/integers.hpp"

namespace kiln::codegen {
namespace {

using ir::Op;

// Whether a back end may lack the operation, because `legalise` can write it in others.
bool has_expansion(Op op, ir::Type type) {
  if (is_elementwise(op) && type.is_small_float()) return op != Op::select && op != Op::bitcast;
  if (is_atomic(op)) return type.is_float();
  if (ir::is_bit_operation(op)) return type.width() != 32;
  if (info(op).effect == ir::Effect::plane)
    return op != Op::plane_ballot && op != Op::plane_broadcast && op != Op::plane_shuffle && op != Op::plane_mma;
  return is_math_function(op) || ir::is_integer_operation(op) || op == Op::clear;
}

// No back end has these.
bool is_always_expanded(Op op) {
  return info(op).form == ir::Form::report || info(op).form == ir::Form::plane_query || is_lane_access(op) ||
         op == Op::copy || op == Op::for_ || op == Op::plane_elect || op == Op::absolute_pos || op == Op::cube_dim;
}

}  // namespace

bool Target::supports(const Operation& operation) const {
  if (back_end == nullptr) return true;
  const Op op = operation.op;
  if (is_always_expanded(op)) return false;
  if (is_matrix_operation(op)) return !features.matrix_shapes.empty() && back_end->matrix_instructions == nullptr;
  if (operation.type.is_line() && is_elementwise(op) && !back_end->lowering.computes_on_lines) return false;
  return !has_expansion(op, operation.type) || back_end->supports(*this, operation);
}

}  // namespace kiln::codegen
