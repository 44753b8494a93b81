#include "launch_checks.hpp"

#include <kiln/ir/limits.hpp>

#include <fmt/core.h>

namespace kiln::runtime {
namespace {

bool is_buffer(const Slot& slot) { return slot.kind == Slot::Kind::buffer; }

const Memory& memory_of(const Request& request, const Slot& slot) { return request.buffers.span()[slot.value]; }

}  // namespace

Specialisation::BufferFacts facts_of(const Request& request, const Slot& buffer) {
  const Memory& memory = memory_of(request, buffer);
  const u64 scalar_bytes = buffer.type.scalar_bytes();
  const u64 line_bytes = scalar_bytes * buffer.type.lanes;
  // Only a power of two divides the allocation's alignment. For any other size, it would be the allocator's luck.
  const bool aligned =
      line_bytes <= Allocation::kAlignment && ((line_bytes | address_of(memory)) & (line_bytes - 1)) == 0;
  const bool exceeds_cache = memory.size * scalar_bytes > request.most_cached_bytes;
  for (const Slot& other : request.slots.span()) {
    if (&other == &buffer || !is_buffer(other)) continue;
    const Memory& theirs = memory_of(request, other);
    if (overlap(memory, memory.size * scalar_bytes, theirs, theirs.size * other.type.scalar_bytes()))
      return {false, aligned};
  }
  return {true, aligned, exceeds_cache};
}

bool has_large_buffers(const Request& request) {
  bool large = false;
  for (const Memory& memory : request.buffers.span()) large = large || memory.size > ir::kMaxNarrowLength;
  return large;
}

Specialisation specialise(const Request& request) {
  Specialisation specialisation{.large_buffers = has_large_buffers(request)};
  for (const Slot& slot : request.slots.span()) {
    if (is_buffer(slot)) specialisation.buffers.push_back(facts_of(request, slot));
  }
  return specialisation;
}

bool check_launch(const ClientState& state, const Request& request, CubeCount count) {
  const DeviceProperties& device = state.device->properties();
  const CubeDim cube = request.cube_dim;
  const u64 cube_units = cube.units();
  if (cube_units == 0) request.refuse(0, fmt::format("a cube of ({}, {}, {}) has no units", cube.x, cube.y, cube.z));
  if (cube_units > device.max_cube_units) {
    request.refuse(0, fmt::format("a cube of ({}, {}, {}) exceeds the limit of {} units on device \"{}\"", cube.x,
                                  cube.y, cube.z, device.max_cube_units, device.name));
  }
  i64 units = 0;
  if (__builtin_mul_overflow(u64{count.x} * count.y, count.z * cube_units, &units)) {
    request.refuse(0, fmt::format("a grid of ({}, {}, {}) cubes of {} units exceeds the limit of {} units", count.x,
                                  count.y, count.z, cube_units, INT64_MAX));
  }
  for (const Slot& slot : request.slots.span()) {
    if (is_buffer(slot) && !state.owns(*memory_of(request, slot).allocation))
      request.refuse(slot.argument, kForeignBuffer);
  }
  return units != 0;
}

}  // namespace kiln::runtime
