#include "codegen/targets/spirv/matrices.hpp"

namespace kiln::codegen::spirv {
namespace {

using ir::Op;

// The extension's numbers. Debian 12's SPIRV-Headers predate it.
constexpr auto kCapability = static_cast<spv::Capability>(6022);
constexpr auto kType = static_cast<spv::Op>(4456);
constexpr auto kLoad = static_cast<spv::Op>(4457);
constexpr auto kStore = static_cast<spv::Op>(4458);
constexpr auto kMultiplyAdd = static_cast<spv::Op>(4459);
constexpr Word kRowMajor = 0;
constexpr Word kColumnMajor = 1;
constexpr Word kSignedInputs = 0x3;
constexpr Word kSignedSums = 0xc;

Word type_of(Shader& shader, const ir::Node& matrix) {
  shader.require("SPV_KHR_cooperative_matrix");
  shader.require(kCapability);
  const auto [use, rows, columns] = matrix.matrix();
  return shader.type(kType, {shader.type_of(matrix.type), shader.word(spv::ScopeSubgroup), shader.word(rows),
                             shader.word(columns), shader.word(static_cast<Word>(use))});
}

}  // namespace

Words emit_matrix_operation(Shader& shader, Resources& resources, const ir::Node& node) {
  const auto operand = [&](std::size_t index) -> const ir::Node& { return shader.function()[node.operands[index]]; };
  const auto contents = [&](std::size_t index) {
    return shader.emit(spv::OpLoad, type_of(shader, operand(index)), {shader[node.operands[index]]});
  };
  const bool is_new = node.op == Op::matrix;
  const Word type = type_of(shader, is_new ? node : operand(0));
  const Word variable = is_new ? shader.variable(spv::StorageClassFunction, type) : shader[node.operands[0]];
  Word value = 0;
  if (is_new || node.op == Op::matrix_fill) {
    value =
        shader.emit(spv::OpCompositeConstruct, type, {is_new ? shader.number(node.type, 0) : shader[node.operands[1]]});
  } else if (node.op == Op::matrix_multiply_add) {
    const Word signs =
        (operand(1).type.is_signed() ? kSignedInputs : 0) | (operand(0).type.is_signed() ? kSignedSums : 0);
    value = shader.emit(kMultiplyAdd, type, {contents(1), contents(2), contents(0), signs});
  } else {
    const bool by_rows = shader.function().constant(node.operands[3]) == ir::Bits{1};
    Words operands{resources.pointer(node.resource(), node.operands[1], 0),
                   shader.word(by_rows ? kRowMajor : kColumnMajor), shader[node.operands[by_rows ? 2 : 3]]};
    operands = resources.memory_operands(node.resource(), std::move(operands));
    if (node.op == Op::matrix_store) {
      operands.insert(operands.begin() + 1, contents(0));
      shader.emit_statement(kStore, operands);
      return {};
    }
    value = shader.emit(kLoad, type, std::move(operands));
  }
  shader.emit_statement(spv::OpStore, {variable, value});
  return {variable};
}

}  // namespace kiln::codegen::spirv
