#include "codegen/features.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace kiln::codegen {

void refuse(const ir::Function& function, ir::Location where, std::string_view feature, std::string_view target) {
  fail(function, where, fmt::format("this needs {}, which {} lacks", feature, target));
}

void refuse_lacking(const ir::Function& function, std::string_view target,
                    const std::function<std::string_view(const ir::Node&)>& lacking) {
  const ir::Node* first = nullptr;
  walk(function, [&](ir::Id, const ir::Node& node) {
    const bool is_better = first == nullptr || (first->location.line == 0 && node.location.line != 0);
    if (is_better && !lacking(node).empty()) first = &node;
  });
  if (first != nullptr) refuse(function, first->location, lacking(*first), target);
}

void refuse_f64(const ir::Function& function, std::string_view name, std::string_view target) {
  refuse_lacking(function, target, [&](const ir::Node& node) {
    const auto is_f64 = [&](ir::Id operand) { return function[operand].type.scalar == ir::Scalar::f64; };
    const bool is_input = node.op == ir::Op::constant || node.op == ir::Op::read;  // Its use says more.
    return (node.type.scalar == ir::Scalar::f64 && !is_input) || std::ranges::any_of(node.operands, is_f64) ? name : "";
  });
  for (const ir::Resource& resource : function.resources) {
    if (resource.is_parameter() && resource.type.scalar == ir::Scalar::f64)
      refuse(function, resource.location, name, target);
  }
}

void refuse_64_bit_atomics(const ir::Function& function, std::string_view name, std::string_view target) {
  refuse_lacking(function, target,
                 [&](const ir::Node& node) { return is_atomic(node.op) && node.type.width() == 64 ? name : ""; });
}

}  // namespace kiln::codegen
