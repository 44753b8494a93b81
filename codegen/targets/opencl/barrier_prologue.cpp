#include "codegen/targets/opencl/barrier_prologue.hpp"

#include "ir/analysis/structure.hpp"

namespace kiln::codegen::opencl {
namespace {

using ir::Id;
using ir::Op;

// PoCL's usual method copies the rest of a kernel for each barrier that may be passed by. With a branch around the
// barrier, or rows of one unit, it can then run the wrong units. With loops its time doubles with each, and in a kernel
// with a barrier it puts some of its own in the other loops.
bool defeats_usual_method(const ir::Function& function) {
  const std::uint32_t most_loops = function.cube_dim.x == 1 ? 0 : 5;
  const ir::Structure structure(function);
  ir::NodeTable<bool> is_in_branch(function.nodes.size());
  bool has_barrier = false;
  bool may_have_returned = false;
  bool may_skip_barrier = false;
  std::uint32_t loops = 0;
  walk(function, [&](Id id, const ir::Node& node) {
    const Id parent = structure.parent(id);
    is_in_branch[id] = parent != Id::none && (function[parent].op == Op::if_ || is_in_branch[parent]);
    loops += node.op == Op::loop ? 1 : 0;
    may_have_returned |= node.op == Op::return_;
    if (node.op != Op::sync_cube) return;
    has_barrier = true;
    may_skip_barrier |= is_in_branch[id] || may_have_returned;
  });
  return may_skip_barrier || (has_barrier && loops > most_loops);
}

}  // namespace

std::string_view barrier_prologue(const ir::Function& function) {
  if (!defeats_usual_method(function)) return "";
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

}  // namespace kiln::codegen::opencl
