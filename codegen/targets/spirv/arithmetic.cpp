#include "codegen/targets/spirv/arithmetic.hpp"

#include <kiln/support/error.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <variant>

namespace kiln::codegen::spirv {
namespace {

using ir::Op;
using Instruction = std::variant<std::monostate, spv::Op, GLSLstd450>;

struct Row {
  Op op;
  Instruction on_floats;
  Instruction on_unsigned{};
  Instruction on_signed = on_unsigned;
  Instruction on_bools{};
};

// GLSL's exponentials and trigonometry are only reached by `Math::fast`.
constexpr std::array kRows{
    Row{Op::add, spv::OpFAdd, spv::OpIAdd},
    Row{Op::sub, spv::OpFSub, spv::OpISub},
    Row{Op::mul, spv::OpFMul, spv::OpIMul},
    Row{Op::div, spv::OpFDiv, spv::OpUDiv, spv::OpSDiv},
    Row{Op::rem, {}, spv::OpUMod, {}},
    Row{Op::neg, spv::OpFNegate, spv::OpSNegate},
    Row{Op::abs, GLSLstd450FAbs, spv::OpCopyObject, GLSLstd450SAbs},
    Row{Op::min, GLSLstd450NMin, GLSLstd450UMin, GLSLstd450SMin},
    Row{Op::max, GLSLstd450NMax, GLSLstd450UMax, GLSLstd450SMax},
    Row{Op::bit_and, {}, spv::OpBitwiseAnd, spv::OpBitwiseAnd, spv::OpLogicalAnd},
    Row{Op::bit_or, {}, spv::OpBitwiseOr, spv::OpBitwiseOr, spv::OpLogicalOr},
    Row{Op::bit_xor, {}, spv::OpBitwiseXor, spv::OpBitwiseXor, spv::OpLogicalNotEqual},
    Row{Op::bit_not, {}, spv::OpNot, spv::OpNot, spv::OpLogicalNot},
    Row{Op::shl, {}, spv::OpShiftLeftLogical},
    Row{Op::shr, {}, spv::OpShiftRightLogical, spv::OpShiftRightArithmetic},
    Row{Op::popcount, {}, spv::OpBitCount},
    Row{Op::reverse_bits, {}, spv::OpBitReverse},
    Row{Op::eq, spv::OpFOrdEqual, spv::OpIEqual, spv::OpIEqual, spv::OpLogicalEqual},
    Row{Op::ne, spv::OpFUnordNotEqual, spv::OpINotEqual, spv::OpINotEqual, spv::OpLogicalNotEqual},
    Row{Op::lt, spv::OpFOrdLessThan, spv::OpULessThan, spv::OpSLessThan},
    Row{Op::le, spv::OpFOrdLessThanEqual, spv::OpULessThanEqual, spv::OpSLessThanEqual},
    Row{Op::is_nan, spv::OpIsNan},
    Row{Op::is_inf, spv::OpIsInf},
    Row{Op::fma, GLSLstd450Fma},
    Row{Op::sqrt, GLSLstd450Sqrt},
    Row{Op::rsqrt, GLSLstd450InverseSqrt},
    Row{Op::floor, GLSLstd450Floor},
    Row{Op::ceil, GLSLstd450Ceil},
    Row{Op::round, GLSLstd450RoundEven},
    Row{Op::trunc, GLSLstd450Trunc},
    Row{Op::exp, GLSLstd450Exp},
    Row{Op::log, GLSLstd450Log},
    Row{Op::sin, GLSLstd450Sin},
    Row{Op::cos, GLSLstd450Cos},
    Row{Op::select, spv::OpSelect, spv::OpSelect, spv::OpSelect, spv::OpSelect},
};

Instruction instruction_for(Op op, ir::Type type) {
  const auto* row = std::ranges::find(kRows, op, &Row::op);
  if (row == kRows.end()) return {};
  if (type.is_integer()) return type.is_signed() ? row->on_signed : row->on_unsigned;
  return type.is_bool() ? row->on_bools : row->on_floats;
}

Word convert(Shader& shader, Op op, ir::Type from, ir::Type to, Word value) {
  const Word type = shader.type_of(to);
  if (type == shader.type_of(from)) return value;
  if (op == Op::bitcast) return shader.emit(spv::OpBitcast, type, {value});
  if (to.is_bool()) return emit_elementwise(shader, Op::ne, from, to, {value, shader.number(from, 0)});
  if (from.is_bool()) {
    const ir::Bits real_one = to.width() == 32 ? std::bit_cast<Word>(1.F) : std::bit_cast<ir::Bits>(1.0);
    return shader.emit(spv::OpSelect, type,
                       {value, shader.number(to, to.is_float() ? real_one : 1), shader.number(to, 0)});
  }
  if (from.is_float() && to.is_float()) {
    const Word result = shader.emit(spv::OpFConvert, type, {value});
    shader.decorate(result, spv::DecorationNoContraction);  // Or Mesa drops a narrowing that is widened again.
    return result;
  }
  if (from.is_float()) return shader.emit(to.is_signed() ? spv::OpConvertFToS : spv::OpConvertFToU, type, {value});
  if (to.is_float()) return shader.emit(from.is_signed() ? spv::OpConvertSToF : spv::OpConvertUToF, type, {value});
  return shader.emit(from.is_signed() ? spv::OpSConvert : spv::OpUConvert, type, {value});
}

// Calls one of GLSL's functions, whose operands and result are all of one type.
//
// The constant propagation in spirv-opt, which SwiftShader runs on every shader, loses the result of such a call. If
// the operands seem constant but it may not fold the call, as in any module that sets a float mode, it waits for them
// all to have values. It takes the name of the instruction set for one of them, and so waits for ever. A phi then
// ignores that result: in `i = 0; loop { i = min(i, K) + 16; }` it replaces `i` by 0, and the loop never ends. A call
// with an operand that is known to vary is handled rightly, so there the first operand is mixed with a hidden zero.
Word call_glsl(Shader& shader, GLSLstd450 function, ir::Type type, Words operands) {
  if (shader.target().workarounds.misfolds_constant_calls) {
    const ir::Type bits = type.as_unsigned();
    const Word mixed = shader.emit(spv::OpBitwiseXor, shader.type_of(bits),
                                   {convert(shader, Op::bitcast, type, bits, operands[0]),
                                    convert(shader, Op::cast, ir::kU32, bits, shader.hidden_zero())});
    operands[0] = convert(shader, Op::bitcast, bits, type, mixed);
  }
  return shader.call(function, shader.type_of(type), std::move(operands));
}

// What takes more than one instruction.
Word compose(Shader& shader, Op op, ir::Type type, const Words& operands) {
  const Word integer = shader.type_of(type);
  switch (op) {
    case Op::rem: {  // Vulkan leaves OpSRem undefined for negative operands.
      const Word quotient = shader.emit(spv::OpSDiv, integer, operands);
      return shader.emit(spv::OpISub, integer,
                         {operands[0], shader.emit(spv::OpIMul, integer, {quotient, operands[1]})});
    }
    case Op::mul_hi: {
      const Word pair = shader.type(spv::OpTypeStruct, {integer, integer});
      const Word halves = shader.emit(type.is_signed() ? spv::OpSMulExtended : spv::OpUMulExtended, pair, operands);
      return shader.emit(spv::OpCompositeExtract, integer, {halves, 1});
    }
    case Op::packed_dot: {
      shader.require("SPV_KHR_integer_dot_product");
      shader.require(spv::CapabilityDotProduct);
      shader.require(spv::CapabilityDotProductInput4x8BitPacked);
      const Word products = shader.emit(type.is_signed() ? spv::OpSDot : spv::OpUDot, integer,
                                        {operands[0], operands[1], spv::PackedVectorFormatPackedVectorFormat4x8Bit});
      return shader.emit(spv::OpIAdd, integer, {products, operands[2]});
    }
    // Both searches give -1 for zero.
    case Op::leading_zeros:
      return shader.emit(spv::OpISub, integer,
                         {shader.word(31), call_glsl(shader, GLSLstd450FindUMsb, type, operands)});
    case Op::trailing_zeros:
      return call_glsl(shader, GLSLstd450UMin, type,
                       {call_glsl(shader, GLSLstd450FindILsb, type, operands), shader.word(32)});
    default: support::internal_error(fmt::format("{} reached the SPIR-V emitter unexpanded", info(op).name));
  }
}

}  // namespace

Word emit_elementwise(Shader& shader, Op op, ir::Type from, ir::Type to, const Words& operands) {
  if (info(op).form == ir::Form::cast || op == Op::bitcast) return convert(shader, op, from, to, operands[0]);
  const Instruction instruction = instruction_for(op, from);
  if (std::holds_alternative<std::monostate>(instruction)) return compose(shader, op, from, operands);
  const Word type = shader.type_of(to);
  const auto* core = std::get_if<spv::Op>(&instruction);
  const Word result = core != nullptr ? shader.emit(*core, type, operands)
                                      : call_glsl(shader, std::get<GLSLstd450>(instruction), to, operands);
  // Otherwise a driver may reassociate as well as fuse, which breaks the math expansions even in `Math::fast`.
  if (from.is_float() && op != Op::select) shader.decorate(result, spv::DecorationNoContraction);
  return result;
}

}  // namespace kiln::codegen::spirv
