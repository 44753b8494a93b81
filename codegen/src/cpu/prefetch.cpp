#include "cpu/prefetch.hpp"

#include "cpu/memory.hpp"

namespace kiln::codegen::cpu {
namespace {

constexpr std::int64_t kWalkDistance = 1024;  // In bytes.

}  // namespace

void prefetch_walks(Group& group, ir::Id loop) {
  const Plan& plan = group.plan();
  const ir::Function& function = plan.function;
  const Memory memory(group.frame(), group.lanes());
  for (const ir::Id id : function[function[loop].regions[0]].nodes) {
    const ir::Node& node = function[id];
    if (node.op != ir::Op::load || function[node.resource()].space != ir::Space::buffer) continue;
    const ir::Id index = node.operands[0];
    if (function[index].op != ir::Op::argument || plan.structure.parent(index) != loop) continue;
    if (plan.shapes[index].level != ir::Level::plane) continue;
    llvm::Value* first = group.held(function[loop].operands[plan.structure.slot(index)], 0);
    memory.prefetch(memory.pointer(group.frame().array(node.resource(), nullptr), node.type, first), kWalkDistance);
  }
}

}  // namespace kiln::codegen::cpu
