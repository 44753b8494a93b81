#include "codegen/targets/cpu/plan/bundles.hpp"

#include <algorithm>

#include "ir/analysis/linear.hpp"

namespace kiln::codegen::cpu {
namespace {

using ir::Id;
using ir::Op;

constexpr std::int64_t kMaxMembers = 4;

ir::OffsetIndex index_of(const ir::Function& function, Id store) {
  return split_offset(function, function[store].operands[0]);
}

bool is_plain_store(const ir::Function& function, const ir::Node& node) {
  if (node.op != Op::store || node.guard() != Id::none) return false;
  const ir::Resource& array = function[node.resource()];
  return array.space != ir::Space::local && !array.type.is_line() && !array.type.is_bool();
}

// Returns the first node and the following stores that share its array and base index, in program order. Returns
// nothing unless `count` of them occur before any access that they could not be moved past.
ir::Ids gather(const ir::Function& function, const ir::ResourceTable<bool>& exclusive, std::span<const Id> nodes,
               std::size_t count) {
  const ir::ResourceId array = function[nodes[0]].resource();
  const bool may_overlap = !exclusive[array];
  ir::Ids members;
  for (const Id id : nodes) {
    const ir::Node& node = function[id];
    if (is_pure(node.op)) continue;
    const bool reads_elsewhere = info(node.op).effect == ir::Effect::reads && node.resource() != array &&
                                 !(may_overlap && function[node.resource()].space == ir::Space::buffer);
    if (reads_elsewhere) continue;
    if (!is_plain_store(function, node) || node.resource() != array ||
        index_of(function, id).base != index_of(function, nodes[0]).base)
      break;
    members.push_back(id);
    if (members.size() == count) return members;
  }
  return {};
}

}  // namespace

Bundles::Bundles(const ir::Function& function, const ir::NodeTable<Shape>& shapes,
                 const ir::ResourceTable<bool>& exclusive) {
  for (const ir::Region& region : function.regions) {
    for (std::size_t index = 0; index < region.nodes.size(); ++index) {
      const ir::Node& node = function[region.nodes[index]];
      if (!is_plain_store(function, node) || members_.contains(region.nodes[index])) continue;
      const std::int64_t stride = shapes[node.operands[0]].stride.value_or(0);
      if (stride < 2 || stride > kMaxMembers) continue;
      ir::Ids members = gather(function, exclusive, std::span(region.nodes).subspan(index), stride);
      if (members.empty()) continue;
      const Id last = members.back();
      const auto offset = [&](Id store) { return index_of(function, store).offset; };
      std::ranges::sort(members, {}, offset);
      if (std::ranges::adjacent_find(members, [&](Id a, Id b) { return offset(b) != offset(a) + 1; }) != members.end())
        continue;
      for (const Id member : members) members_[member] = member == last ? members : ir::Ids{};
    }
  }
}

}  // namespace kiln::codegen::cpu
