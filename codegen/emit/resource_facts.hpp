#pragma once

#include <kiln/codegen/compiler.hpp>
#include <kiln/ir/function.hpp>

#include <algorithm>

namespace kiln::codegen {

// A specialisation's facts, by resource. A shared or local array is exclusive and aligned.
inline ir::ResourceTable<Specialisation::BufferFacts> facts_by_resource(const ir::Function& function,
                                                                        const Specialisation& specialisation) {
  ir::ResourceTable<Specialisation::BufferFacts> facts(function.resources.size(), {true, true});
  std::size_t buffer = 0;
  for (std::uint32_t index = 0; index < function.resources.size(); ++index) {
    if (function.resources[index].space != ir::Space::buffer) continue;
    const bool is_known = buffer < specialisation.buffers.size();
    facts[ir::ResourceId{index}] =
        is_known ? specialisation.buffers[buffer] : Specialisation::BufferFacts{.fine_grained = true};
    ++buffer;
  }
  return facts;
}

// Marks the arrays that alias no other array.
inline ir::ResourceTable<bool> exclusive_arrays(const ir::Function& function, const Specialisation& specialisation) {
  const auto facts = facts_by_resource(function, specialisation);
  ir::ResourceTable<bool> exclusive(function.resources.size());
  for (std::uint32_t index = 0; index < function.resources.size(); ++index)
    exclusive[ir::ResourceId{index}] = facts[ir::ResourceId{index}].exclusive;
  return exclusive;
}

// The buffers that may share memory with another.
inline ir::ResourceTable<bool> overlapping_buffers(const ir::Function& function, const Specialisation& specialisation) {
  const auto facts = facts_by_resource(function, specialisation);
  ir::ResourceTable<bool> may_overlap(function.resources.size());
  for (std::uint32_t index = 0; index < function.resources.size(); ++index) {
    const ir::ResourceId id{index};
    may_overlap[id] = function[id].is_parameter() && !facts[id].exclusive;
  }
  return may_overlap;
}

// Its own name if it has one, and otherwise such as "buffer2".
inline std::string resource_name(const ir::Function& function, ir::ResourceId id) {
  constexpr std::array kSpaces{"buffer", "scalar", "extent", "shared", "local", "table"};
  const ir::Resource& resource = function[id];
  if (!resource.name.empty()) return resource.name;
  return kSpaces[static_cast<std::size_t>(resource.space)] + std::to_string(static_cast<std::uint32_t>(id));
}

// How many of a line's lanes a GPU moves with one instruction: up to four, in up to 16 bytes.
inline std::uint32_t lanes_per_move(ir::Type line, bool aligned) {
  std::uint32_t lanes = aligned && !line.is_bool() ? std::min(4U, 16 / line.scalar_bytes()) : 1;
  while (line.lanes % lanes != 0) lanes /= 2;
  return lanes;
}

}  // namespace kiln::codegen
