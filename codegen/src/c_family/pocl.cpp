#include "c_family/pocl.hpp"

#include <kiln/ir/analysis/structure.hpp>

namespace kiln::codegen::c_family {
namespace {

using ir::Id;
using ir::Op;

// PoCL copies the rest of a kernel for each barrier that may be passed by, so its time doubles with each. In a kernel
// with a barrier, it puts some of its own in other loops. Where rows have one unit, any such fork runs a unit twice.
bool has_too_many_forks(const ir::Function& function) {
  const std::uint32_t most_forks = function.cube_dim.x == 1 ? 0 : 5;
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
  return has_barrier && forks > most_forks;
}

}  // namespace

std::string_view pocl_prologue(const ir::Function& function) {
  if (!has_too_many_forks(function)) return "";
  return R"(#ifdef POCL_DEVICE_ADDRESS_BITS
  // A barrier between two exits makes PoCL take its method for any control flow.
  for (volatile int stays = 1; stays != 0;) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (stays == 2) break;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (stays == 1) break;
  }
#endif
)";
}

}  // namespace kiln::codegen::c_family
