#include "ir/analysis/array_uses.hpp"

namespace kiln::codegen {
namespace {

void count(const ir::Function& function, ir::RegionId region, bool repeats, ir::ResourceTable<Traffic>& traffic) {
  for (const ir::Id id : function[region].nodes) {
    const ir::Node& node = function[id];
    for (const ir::RegionId inner : node.regions) count(function, inner, repeats || node.op == ir::Op::loop, traffic);
    if (!uses_elements(node.op) && node.op != ir::Op::clear) continue;
    Traffic& own = traffic[node.resource()];
    if (own.accesses == 0) own.location = node.location;
    own.accesses += repeats ? 2 : 1;
    own.is_written |= info(node.op).effect == ir::Effect::writes;
    own.has_atomics |= is_atomic(node.op);
  }
}

}  // namespace

ir::ResourceTable<Traffic> count_traffic(const ir::Function& function) {
  ir::ResourceTable<Traffic> traffic(function.resources.size());
  count(function, ir::RegionId::body, false, traffic);
  return traffic;
}

}  // namespace kiln::codegen
