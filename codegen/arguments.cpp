#include <kiln/codegen/arguments.hpp>
#include <kiln/ir/function.hpp>

#include <algorithm>

#include "ir/analysis/array_uses.hpp"

namespace kiln::codegen {
namespace {

// For each resource, the size of the widest `read` or `length` of it. 0 if there is none.
ir::ResourceTable<std::uint32_t> find_queried_bytes(const ir::Function& function) {
  ir::ResourceTable<std::uint32_t> bytes(function.resources.size());
  walk(function, [&](ir::Id, const ir::Node& node) {
    if (node.op == ir::Op::read || node.op == ir::Op::length)
      bytes[node.resource()] = std::max({bytes[node.resource()], node.type.bytes(), 4U});
  });
  return bytes;
}

}  // namespace

ArgumentLayout lay_out_arguments(const ir::Function& function, Packing packing, bool large_buffers) {
  using Kind = ArgumentLayout::Kind;
  const ir::ResourceTable<ir::ArrayUse> uses = find_array_uses(function);
  const ir::ResourceTable<std::uint32_t> queries = find_queried_bytes(function);
  const bool everything = packing == Packing::signature;
  ArgumentLayout layout;
  std::uint32_t parameter = 0;
  for (std::uint32_t index = 0; index < function.resources.size(); ++index) {
    const ir::Resource& resource = function.resources[index];
    if (!resource.is_parameter()) continue;
    const ir::ArrayUse& use = uses[ir::ResourceId{index}];
    const std::uint32_t queried_bytes = queries[ir::ResourceId{index}];
    const auto add = [&](Kind kind, std::uint32_t bytes) {
      layout.fields.push_back({kind, parameter, index, 0, bytes, use.is_read, use.is_written});
    };
    if (resource.space != ir::Space::buffer) {
      if (everything || queried_bytes > 0) add(Kind::value, everything ? resource.type.bytes() : queried_bytes);
    } else {
      if (everything || use.is_used()) add(Kind::address, 8);
      if (everything || queried_bytes > 0) add(Kind::length, large_buffers ? 8 : 4);
    }
    ++parameter;
  }
  if (!everything) std::ranges::stable_sort(layout.fields, std::greater{}, &ArgumentLayout::Field::bytes);
  for (ArgumentLayout::Field& field : layout.fields) {
    field.offset = (layout.bytes + field.bytes - 1) / field.bytes * field.bytes;
    layout.bytes = field.offset + field.bytes;
  }
  return layout;
}

}  // namespace kiln::codegen
