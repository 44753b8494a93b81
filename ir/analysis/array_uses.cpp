#include "ir/analysis/array_uses.hpp"

namespace kiln::ir {
namespace {

void note_array_uses(const Function& function, RegionId region, bool repeats, ResourceTable<ArrayUse>& uses) {
  for (const Id id : function[region].nodes) {
    const Node& node = function[id];
    for (const RegionId inner : node.regions) note_array_uses(function, inner, repeats || is_loop(node.op), uses);
    for (std::size_t slot = 0; slot < resource_count(node.op); ++slot) {
      if (!reads_array(node.op, slot) && !writes_array(node.op, slot)) continue;
      ArrayUse& use = uses[node.resource(slot)];
      if (!use.is_used()) use.location = node.location;
      use.accesses += repeats ? 2 : 1;
      use.is_read |= reads_array(node.op, slot);
      use.is_written |= writes_array(node.op, slot);
      use.has_atomics |= is_atomic(node.op);
    }
  }
}

}  // namespace

ResourceTable<ArrayUse> find_array_uses(const Function& function, RegionId region) {
  ResourceTable<ArrayUse> uses(function.resources.size());
  note_array_uses(function, region, false, uses);
  return uses;
}

}  // namespace kiln::ir
