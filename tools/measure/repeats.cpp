#include "tools/measure/repeats.hpp"

#include <algorithm>

#include "ir/analysis/structure.hpp"

namespace kiln::tools {
namespace {

using runtime::SavedLaunch;

bool uses_result_of_atomic(const ir::Function& function) {
  const ir::NodeTable<u32> uses = count_uses(function);
  bool is_used = false;
  walk(function, [&](ir::Id id, const ir::Node& node) {
    is_used |= is_atomic(node.op) && function[node.resource()].space == ir::Space::buffer && uses[id] != 0;
  });
  return is_used;
}

}  // namespace

bool may_stray_on_repeats(const runtime::Replay& replay, const SavedLaunch& before, const SavedLaunch& after) {
  if (before.function->bounds == Bounds::unchecked || uses_result_of_atomic(*before.function)) return true;
  const std::vector<const ir::Resource*> parameters = before.parameters();
  return std::ranges::any_of(replay.carried(), [&](std::size_t index) {
    const ir::Type type = parameters[index]->type;
    const SavedLaunch::Argument& buffer = before.arguments[index];
    const auto bytes_in = [&](const SavedLaunch& launch) {
      return launch.blocks[buffer.block].substr(buffer.offset, buffer.value * type.scalar_bytes());
    };
    return !type.is_float() && bytes_in(before) != bytes_in(after);
  });
}

}  // namespace kiln::tools
