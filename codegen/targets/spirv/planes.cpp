#include "codegen/targets/spirv/planes.hpp"

namespace kiln::codegen::spirv {
namespace {

using ir::Op;

spv::Op combiner(Op op, ir::Type type) {
  if (op == Op::plane_min) return type.is_signed() ? spv::OpGroupNonUniformSMin : spv::OpGroupNonUniformUMin;
  if (op == Op::plane_max) return type.is_signed() ? spv::OpGroupNonUniformSMax : spv::OpGroupNonUniformUMax;
  if (op == Op::plane_prod) return type.is_float() ? spv::OpGroupNonUniformFMul : spv::OpGroupNonUniformIMul;
  return type.is_float() ? spv::OpGroupNonUniformFAdd : spv::OpGroupNonUniformIAdd;
}

}  // namespace

bool is_subgroup_operation(Op op, ir::Type type) {
  if (type.is_small_float()) return false;
  switch (op) {
    case Op::plane_all:
    case Op::plane_any:
    case Op::plane_sum:
    case Op::plane_prod:
    case Op::plane_inclusive_sum:
    case Op::plane_exclusive_sum: return true;
    case Op::plane_min:
    case Op::plane_max: return !type.is_float();  // Those are undefined where every value is NaN.
    default: return false;
  }
}

Word emit_plane_operation(Shader& shader, const ir::Node& node) {
  const Word scope = shader.word(spv::ScopeSubgroup);
  const Word value = shader[node.operands[0]];
  const Word type = shader.type_of(node.type);
  switch (node.op) {
    case Op::plane_all:
    case Op::plane_any:
      shader.require(spv::CapabilityGroupNonUniformVote);
      return shader.emit(node.op == Op::plane_all ? spv::OpGroupNonUniformAll : spv::OpGroupNonUniformAny, type,
                         {scope, value});
    case Op::plane_ballot: {
      shader.require(spv::CapabilityGroupNonUniformBallot);
      const Word word = shader.type_of(ir::kU32);
      const Word bits =
          shader.emit(spv::OpGroupNonUniformBallot, shader.type(spv::OpTypeVector, {word, 4}), {scope, value});
      const Word low = shader.emit(spv::OpVectorShuffle, shader.type(spv::OpTypeVector, {word, 2}), {bits, bits, 0, 1});
      return shader.emit(spv::OpBitcast, type, {low});
    }
    case Op::plane_broadcast:
    case Op::plane_shuffle:
      shader.require(spv::CapabilityGroupNonUniformShuffle);
      return shader.emit(spv::OpGroupNonUniformShuffle, type, {scope, value, shader[node.operands[1]]});
    case Op::plane_shuffle_xor:
      shader.require(spv::CapabilityGroupNonUniformShuffle);
      return shader.emit(spv::OpGroupNonUniformShuffleXor, type, {scope, value, shader[node.operands[1]]});
    default: {
      shader.require(spv::CapabilityGroupNonUniformArithmetic);
      const spv::GroupOperation extent = node.op == Op::plane_inclusive_sum   ? spv::GroupOperationInclusiveScan
                                         : node.op == Op::plane_exclusive_sum ? spv::GroupOperationExclusiveScan
                                                                              : spv::GroupOperationReduce;
      return shader.emit(combiner(node.op, node.type), type, {scope, extent, value});
    }
  }
}

}  // namespace kiln::codegen::spirv
