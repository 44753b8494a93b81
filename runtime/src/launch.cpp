#include <kiln/ir/analysis/shared_layout.hpp>
#include <kiln/ir/expansions/grid.hpp>
#include <kiln/ir/limits.hpp>
#include <kiln/runtime/client.hpp>
#include <kiln/runtime/request.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "client_state.hpp"
#include "dump.hpp"

namespace kiln::runtime {
namespace {

bool is_buffer(const Slot& slot) { return slot.kind == Slot::Kind::buffer; }

const Memory& memory_of(const Request& request, const Slot& slot) { return request.buffers.span()[slot.value]; }

bool overlap(const Request& request, const Slot& one, const Slot& other) {
  const Memory& a = memory_of(request, one);
  const Memory& b = memory_of(request, other);
  if (a.allocation != b.allocation || a.size == 0 || b.size == 0) return false;
  const u64 scalar_bytes = one.type.scalar_bytes();
  return a.offset < b.offset + (b.size * scalar_bytes) && b.offset < a.offset + (a.size * scalar_bytes);
}

Specialisation::BufferFacts facts_of(const Request& request, const Slot& buffer) {
  // Where a line's size does not divide the allocation's alignment, the answer would depend on the allocator's luck.
  const u64 line_bytes = buffer.type.bytes();
  const bool aligned = std::has_single_bit(line_bytes) && line_bytes <= Allocation::kAlignment &&
                       (memory_of(request, buffer).offset & (line_bytes - 1)) == 0;
  for (const Slot& other : request.slots.span()) {
    if (&other != &buffer && is_buffer(other) && overlap(request, buffer, other)) return {false, aligned};
  }
  return {true, aligned};
}

bool has_large_buffers(const Request& request) {
  bool large = false;
  for (const Memory& memory : request.buffers.span()) large = large || memory.size > ir::kMaxNarrowLength;
  return large;
}

template <class... Parts>
u64 packed_bytes(Parts... parts) {
  u64 word = 0;
  ((word = (word << 8) | static_cast<u8>(parts)), ...);
  return word;
}

// Adds what the runtime knows of the launch to what the kernel put in the key.
void complete_key(Request& request, bool in_pieces) {
  for (const Slot& slot : request.slots.span()) {
    const auto facts = is_buffer(slot) ? facts_of(request, slot) : Specialisation::BufferFacts{};
    request.key.push_back((u64{slot.argument} << 40) |
                          packed_bytes(slot.kind, slot.type.scalar, slot.type.lanes, facts.exclusive, facts.aligned));
  }
  const CubeDim cube = request.cube_dim;
  request.key.push_back((u64{cube.x} << 32) | cube.y);
  request.key.push_back((u64{cube.z} << 32) | packed_bytes(request.options.math, request.options.bounds,
                                                           has_large_buffers(request), in_pieces));
}

// Returns the number of units in the grid.
u64 check_geometry(const Request& request, CubeCount count, const DeviceProperties& device) {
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
  return static_cast<u64>(units);
}

CachedKernel compile(Device& device, const Request& request, const KernelSource& source, bool in_pieces) {
  const std::shared_ptr<const ir::Function> function = source.build(request);
  const DeviceProperties& properties = device.properties();
  check_shared_limit(*function, properties.max_shared_bytes, fmt::format("device \"{}\"", properties.name));
  const Specialisation specialisation = specialise(request);
  const Dump dump(*function, specialisation);
  Compilation compilation =
      in_pieces ? device.compile(ir::split_grid(*function), specialisation) : device.compile(*function, specialisation);
  if (!compilation.source.empty()) dump.write(compilation.extension, compilation.source);
  return {std::move(compilation.kernel), NarrowUses(*function)};
}

// For a kernel from `ir::split_grid`.
void launch_in_pieces(Device& device, const CachedKernel& kernel, CubeCount whole, const Request& request) {
  const CubeCount limit = device.grid_limit();
  const auto part = [](u64 first, u32 count, u32 most) { return std::min<u64>(count - first, most); };
  for (u64 z = 0; z < whole.z; z += limit.z) {
    for (u64 y = 0; y < whole.y; y += limit.y) {
      for (u64 x = 0; x < whole.x; x += limit.x) {
        decltype(request.slots) slots;
        for (const Slot& slot : request.slots.span()) slots.push_back(slot);
        for (const u64 value : {x, y, z, u64{whole.x}, u64{whole.y}, u64{whole.z}})
          slots.push_back({Slot::Kind::scalar, ir::kU32, 0, value});
        const CubeCount piece{part(x, whole.x, limit.x), part(y, whole.y, limit.y), part(z, whole.z, limit.z)};
        device.launch(kernel.code, {piece, slots.span(), request.buffers.span()});
      }
    }
  }
}

}  // namespace

Specialisation specialise(const Request& request) {
  Specialisation specialisation{.large_buffers = has_large_buffers(request)};
  for (const Slot& slot : request.slots.span()) {
    if (is_buffer(slot)) specialisation.buffers.push_back(facts_of(request, slot));
  }
  return specialisation;
}

void launch(const Client& client, CubeCount cube_count, Request& request, const KernelSource& source) {
  ClientState& state = *client.state_;
  Device& device = *state.device;
  const u64 units = check_geometry(request, cube_count, device.properties());
  for (const Slot& slot : request.slots.span()) {
    if (is_buffer(slot) && !state.owns(*memory_of(request, slot).allocation)) {
      request.refuse(slot.argument, kForeignBuffer);
    }
  }

  const CubeCount limit = device.grid_limit();
  const bool in_pieces = cube_count.x > limit.x || cube_count.y > limit.y || cube_count.z > limit.z;
  complete_key(request, in_pieces);
  const CachedKernel* kernel = state.cache.find(request);
  if (kernel == nullptr)
    kernel = &state.cache.find_or_compile(request, [&] { return compile(device, request, source, in_pieces); });

  if (units == 0) return;
  kernel->narrow_uses.check(request, cube_count);
  if (in_pieces) {
    launch_in_pieces(device, *kernel, cube_count, request);
  } else {
    device.launch(kernel->code, {cube_count, request.slots.span(), request.buffers.span()});
  }
}

}  // namespace kiln::runtime
