#include "runtime/launch/narrow_uses.hpp"

#include <fmt/format.h>

#include <array>
#include <set>
#include <utility>

namespace kiln::runtime {
namespace {

using ir::Op;

// Positions within a cube are small on every device.
bool can_overflow(Op op) {
  return op == Op::absolute_pos || op == Op::cube_pos || op == Op::cube_count || op == Op::length || op == Op::read;
}

template <class Xyz>
u64 along(const Xyz& size, ir::Axis axis) {
  const std::array<u64, 4> sizes{size.x, size.y, size.z, u64{size.x} * size.y * size.z};
  return sizes[static_cast<std::size_t>(axis)];
}

}  // namespace

NarrowUses::NarrowUses(const ir::Function& function) {
  std::vector<std::size_t> slots;
  std::size_t parameters = 0;
  for (const ir::Resource& resource : function.resources) {
    slots.push_back(parameters);
    if (resource.is_parameter()) ++parameters;
  }

  std::set<std::pair<Op, u64>> seen;
  ir::walk(function, [&](ir::Id, const ir::Node& node) {
    if (!can_overflow(node.op) || node.type != ir::kU32) return;
    Use use{node.op, ir::Axis::x, 0, ""};
    if (ir::has_resource(node.op)) {
      const ir::Space space = function[node.resource()].space;
      if (space != ir::Space::buffer && space != ir::Space::extent) return;
      use.slot = slots[node.immediate];
    } else {
      use.axis = node.axis();
    }
    if (!seen.emplace(node.op, node.immediate).second) return;
    use.place = ir::describe(function, node.location);
    uses_.push_back(std::move(use));
  });
}

std::optional<u64> NarrowUses::Use::most_cubes(CubeDim cube) const {
  if (has_resource(op)) return {};
  const u64 units = op == Op::absolute_pos ? units_along(cube, axis) : 1;
  const u64 most = op == Op::cube_count ? UINT32_MAX : (u64{1} << 32) / units;
  return most >= UINT32_MAX && axis != ir::Axis::linear ? std::nullopt : std::optional(most);
}

void NarrowUses::check(const Request& request, CubeCount cube_count) const {
  for (const Use& use : uses_) {
    u64 largest = 0;
    if (ir::has_resource(use.op)) {
      const Slot& slot = request.slots.span()[use.slot];
      largest = use.op == Op::length ? request.buffers.span()[slot.value].size : slot.value;
      if (largest > UINT32_MAX) largest /= slot.type.lanes;
    } else {
      largest = along(cube_count, use.axis);
      if (use.op == Op::absolute_pos) largest *= along(request.cube_dim, use.axis);
      if (use.op != Op::cube_count) --largest;
    }
    if (largest > UINT32_MAX) refuse(request, use, largest);
  }
}

void NarrowUses::refuse(const Request& request, const Use& use, u64 largest) {
  if (use.op == Op::read) {
    request.refuse(request.slots.span()[use.slot].argument,
                   fmt::format("a size or stride of {} overflows the u32 that it is read as at {}; use shape<u64>(), "
                               "stride<u64>() or a u64 position",
                               largest, use.place));
  }
  constexpr std::array<std::string_view, 4> kSuffixes{"_x", "_y", "_z", ""};
  const bool is_length = use.op == Op::length;
  const std::string function =
      is_length ? "len" : fmt::format("{}{}", info(use.op).name, kSuffixes[static_cast<std::size_t>(use.axis)]);
  request.refuse(
      is_length ? request.slots.span()[use.slot].argument : 0,
      fmt::format("{0}() at {1} would reach {2}, which overflows u32; use {0}<u64>()", function, use.place, largest));
}

}  // namespace kiln::runtime
