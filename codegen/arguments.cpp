#include <kiln/codegen/arguments.hpp>
#include <kiln/ir/function.hpp>

#include <algorithm>

namespace kiln::codegen {
namespace {

struct Use {
  bool reads = false;
  bool writes = false;
  std::uint32_t queried_bytes = 0;  // The widest `read` or `length`.
};

ir::ResourceTable<Use> find_uses(const ir::Function& function) {
  ir::ResourceTable<Use> uses(function.resources.size());
  walk(function, [&](ir::Id, const ir::Node& node) {
    if (!has_resource(node.op)) return;
    Use& use = uses[node.resource()];
    use.reads |= uses_elements(node.op) && (info(node.op).effect != ir::Effect::writes || is_atomic(node.op));
    use.writes |= info(node.op).effect == ir::Effect::writes;
    if (is_pure(node.op)) use.queried_bytes = std::max({use.queried_bytes, node.type.bytes(), 4U});
  });
  return uses;
}

}  // namespace

ArgumentLayout lay_out_arguments(const ir::Function& function, Packing packing, bool large_buffers) {
  using Kind = ArgumentLayout::Kind;
  const ir::ResourceTable<Use> uses = find_uses(function);
  const bool everything = packing == Packing::signature;
  ArgumentLayout layout;
  std::uint32_t parameter = 0;
  for (std::uint32_t index = 0; index < function.resources.size(); ++index) {
    const ir::Resource& resource = function.resources[index];
    if (!resource.is_parameter()) continue;
    const Use& use = uses[ir::ResourceId{index}];
    const auto add = [&](Kind kind, std::uint32_t bytes) {
      layout.fields.push_back({kind, parameter, index, 0, bytes, use.reads, use.writes});
    };
    if (resource.space != ir::Space::buffer) {
      if (everything || use.queried_bytes > 0) add(Kind::value, everything ? resource.type.bytes() : use.queried_bytes);
    } else {
      if (everything || use.reads || use.writes) add(Kind::address, 8);
      if (everything || use.queried_bytes > 0) add(Kind::length, large_buffers ? 8 : 4);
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
