#include "c_family/pocl.hpp"

#include <kiln/ir/analysis/structure.hpp>

#include <fmt/core.h>

namespace kiln::codegen::c_family {
namespace {

using ir::Id;
using ir::Op;

// PoCL copies the rest of a kernel for each barrier that may be passed by, so its time doubles with each. In a kernel
// with a barrier, it puts some of its own in other loops.
bool has_many_forks(const ir::Function& function) {
  constexpr std::uint32_t kMostForks = 5;
  const ir::Structure structure(function);
  ir::NodeTable<bool> is_counted(function.nodes.size());
  bool has_barrier = false;
  std::uint32_t forks = 0;
  walk(function, [&](Id id, const ir::Node& node) {
    has_barrier |= node.op == Op::sync_cube;
    if (node.op != Op::sync_cube && node.op != Op::loop) return;
    for (Id fork = node.op == Op::loop ? id : structure.parent(id); fork != Id::none && !is_counted[fork];
         fork = structure.parent(fork)) {
      is_counted[fork] = true;
      ++forks;
    }
  });
  return has_barrier && forks > kMostForks;
}

}  // namespace

std::vector<std::string> pocl_workarounds(const GpuKernel& kernel, const Memory& memory) {
  std::vector<std::string> lines;
  for (std::uint32_t index = 0; index < kernel.function.resources.size(); ++index) {
    const ir::ResourceId id{index};
    if (kernel.function[id].space != ir::Space::local || !kernel.arrays[id].is_used) continue;
    lines.push_back(fmt::format(R"(__asm__ volatile("" : : "r"({}));  // Or a vector's lanes would share the array.)",
                                memory.name(id)));
  }
  if (has_many_forks(kernel.function)) {
    lines.insert(lines.end(),
                 {"// A barrier between two exits makes PoCL take its method for any control flow.",
                  "for (volatile int stays = 1; stays != 0;) {", "  barrier(CLK_LOCAL_MEM_FENCE);",
                  "  if (stays == 2) break;", "  barrier(CLK_LOCAL_MEM_FENCE);", "  if (stays == 1) break;", "}"});
  }
  if (lines.empty()) return lines;
  lines.insert(lines.begin(), "#ifdef POCL_DEVICE_ADDRESS_BITS");
  lines.emplace_back("#endif");
  return lines;
}

}  // namespace kiln::codegen::c_family
