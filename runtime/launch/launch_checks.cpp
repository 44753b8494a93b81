#include "runtime/launch/launch_checks.hpp"

#include <fmt/format.h>

namespace kiln::runtime {
namespace {

bool is_buffer(const Slot& slot) { return slot.kind == Slot::Kind::buffer; }

const Memory& memory_of(const Request& request, const Slot& slot) { return request.buffers.span()[slot.value]; }

}  // namespace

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
