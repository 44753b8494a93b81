#include "runtime/launch/launch_rules.hpp"

#include <fmt/format.h>

#include <array>
#include <optional>
#include <set>
#include <utility>

#include "ir/analysis/array_uses.hpp"
#include "ir/limits.hpp"
#include "runtime/launch/buffer_facts.hpp"

namespace kiln::runtime {
namespace {

using ir::Op;
using Kind = LaunchRule::Kind;

template <class Xyz>
u64 along(const Xyz& size, ir::Axis axis) {
  const std::array<u64, 4> sizes{size.x, size.y, size.z, u64{size.x} * size.y * size.z};
  return sizes[static_cast<std::size_t>(axis)];
}

ir::ResourceTable<std::size_t> find_slots(const ir::Function& function) {
  ir::ResourceTable<std::size_t> slots(function.resources.size());
  std::size_t parameters = 0;
  for (u32 index = 0; index < function.resources.size(); ++index) {
    slots[ir::ResourceId{index}] = parameters;
    if (function.resources[index].is_parameter()) ++parameters;
  }
  return slots;
}

// Positions within a cube are small on every device, and a grid's side is a u32.
std::optional<u64> most_cubes(const ir::Node& position, CubeDim cube) {
  if (position.op != Op::absolute_pos && position.op != Op::cube_pos && position.op != Op::cube_count) return {};
  const u64 units = position.op == Op::absolute_pos ? units_along(cube, position.axis()) : 1;
  const u64 most = position.op == Op::cube_count ? UINT32_MAX : (u64{1} << 32) / units;
  return most >= UINT32_MAX && position.axis() != ir::Axis::linear ? std::nullopt : std::optional(most);
}

// The runtime can say more than `why_refused` does: the value, and the line that reads it.
[[noreturn]] void refuse_narrow_read(const Request& request, const LaunchRule& rule, u64 amount) {
  const u32 argument = rule.kind == Kind::most_cubes ? 0 : request.slots.span()[rule.slot].argument;
  if (rule.kind == Kind::most_value) {
    request.refuse(argument,
                   fmt::format("a size or stride of {} overflows the u32 that it is read as at {}; use shape<u64>(), "
                               "stride<u64>() or a u64 position",
                               amount, rule.place));
  }
  std::string function = "len";
  if (rule.kind == Kind::most_cubes) {
    constexpr std::array<std::string_view, 4> kSuffixes{"_x", "_y", "_z", ""};
    function = fmt::format("{}{}", info(rule.read_by).name, kSuffixes[static_cast<std::size_t>(rule.axis)]);
    if (rule.read_by == Op::absolute_pos) amount *= along(request.cube_dim, rule.axis);
    if (rule.read_by != Op::cube_count) --amount;
  }
  request.refuse(argument, fmt::format("{0}() at {1} would reach {2}, which overflows u32; use {0}<u64>()", function,
                                       rule.place, amount));
}

}  // namespace

std::vector<LaunchRule> narrow_read_rules(const ir::Function& function) {
  const ir::ResourceTable<std::size_t> slots = find_slots(function);
  std::vector<LaunchRule> rules;
  std::set<std::pair<Op, u64>> seen;
  ir::walk(function, [&](ir::Id, const ir::Node& node) {
    if (node.type != ir::kU32) return;
    const auto add = [&](Kind kind, std::size_t slot, u64 limit, std::string_view what, ir::Axis axis = ir::Axis::x) {
      if (!seen.emplace(node.op, node.immediate).second) return;
      rules.push_back({kind, slot, limit, fmt::format("{} overflows the u32 that the kernel reads it as", what), axis,
                       node.op, ir::describe(function, node.location)});
    };
    if (node.op == Op::length && function[node.resource()].space == ir::Space::buffer) {
      add(Kind::most_lines, slots[node.resource()], UINT32_MAX, "its length");
    } else if (node.op == Op::read && function[node.resource()].space == ir::Space::extent) {
      add(Kind::most_value, slots[node.resource()], UINT32_MAX, "it");
    } else if (const std::optional<u64> most = most_cubes(node, function.cube_dim)) {
      add(Kind::most_cubes, 0, *most, info(node.op).name, node.axis());
    }
  });
  return rules;
}

std::vector<LaunchRule> assumption_rules(const ir::Function& function, const Specialisation& assumed) {
  const ir::ResourceTable<std::size_t> slots = find_slots(function);
  const ir::ResourceTable<ir::ArrayUse> uses = find_array_uses(function);
  std::vector<LaunchRule> rules;
  std::size_t buffers = 0;
  for (u32 index = 0; index < function.resources.size(); ++index) {
    const ir::ResourceId buffer{index};
    if (function[buffer].space != ir::Space::buffer) continue;
    const auto add = [&](Kind kind, u64 limit, const char* why) { rules.push_back({kind, slots[buffer], limit, why}); };
    if (!assumed.large_buffers)
      add(Kind::most_scalars, ir::kMaxNarrowLength, "the kernel was compiled for buffers of at most 2^30 elements");
    if (buffers == assumed.buffers.size()) continue;
    const Specialisation::BufferFacts facts = assumed.buffers[buffers++];
    // Code can assume no more than the largest power of two that divides a line's size.
    const u32 line_bytes = function[buffer].type.bytes();
    if (facts.exclusive)
      add(Kind::exclusive, 0, "it overlaps another buffer, and the kernel was compiled for one that does not");
    if (facts.aligned)
      add(Kind::aligned, line_bytes & -line_bytes,
          "it starts within a line, and the kernel was compiled for a buffer that does not");
    if (!facts.fine_grained && uses[buffer].has_atomics) {
      add(Kind::coarse_grained, 0,
          "it is in pinned, managed or fine-grained memory, where the kernel's atomics could be lost; "
          "compile the kernel with such a buffer");
    }
  }
  return rules;
}

void check_rules(std::span<const LaunchRule> rules, const Request& request, CubeCount cube_count) {
  std::optional<BufferFacts> facts;  // Most launches have no rule that needs these.
  for (const LaunchRule& rule : rules) {
    const auto slot = [&]() -> const Slot& { return request.slots.span()[rule.slot]; };
    const auto scalars = [&] { return request.buffers.span()[slot().value].size; };
    const auto buffer = [&] { return (facts ? *facts : facts.emplace(request)).of(slot()); };
    const auto limit_read = [&](u64 amount) {
      if (amount > rule.limit) refuse_narrow_read(request, rule, amount);
    };
    const auto require = [&](bool holds) {
      if (!holds) request.refuse(slot().argument, rule.why_refused);
    };
    switch (rule.kind) {
      case Kind::most_cubes: limit_read(along(cube_count, rule.axis)); break;
      case Kind::most_lines:
        if (scalars() > rule.limit) limit_read(scalars() / slot().type.lanes);
        break;
      case Kind::most_value: limit_read(slot().value); break;
      case Kind::most_scalars: require(scalars() <= rule.limit); break;
      case Kind::aligned: require(buffer().aligned); break;
      case Kind::exclusive: require(buffer().exclusive); break;
      case Kind::coarse_grained: require(!buffer().fine_grained); break;
    }
  }
}

}  // namespace kiln::runtime
