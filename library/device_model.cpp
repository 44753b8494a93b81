#include <kiln/library/detail/device_model.hpp>

#include <algorithm>
#include <bit>

namespace kiln::library::detail {
namespace {

constexpr u32 kLargeCube = 256;
constexpr u32 kGpuPlane = 32;
constexpr u64 kUnlimitedTrips = u64{1} << 40;   // Far more than any tensor has elements.
constexpr u64 kGpuSharedBytes = u64{48} << 10;  // More leaves room for too few cubes at once.

// The interpreters take after the device whose planes they have, so that both kinds of kernel can be checked. One
// that models a named GPU has its planes, and its other properties choose the tiles.
std::string_view model_of(const DeviceProperties& device) {
  if (device.name != "interp" && device.name != "check") return device.name;
  return device.plane_dim < kGpuPlane ? "cpu" : "cuda";
}

}  // namespace

Machine::Machine(const Client& client)
    : is_cpu(model_of(client.properties()) == "cpu"),
      cubes_may_wait(model_of(client.properties()) == "cuda" || model_of(client.properties()) == "hip"),
      plane(client.properties().plane_dim),
      cube(std::min(kLargeCube, std::bit_floor(client.properties().max_cube_units))),
      compute_units(std::max(client.properties().compute_units, 1U)),
      shared_bytes(is_cpu ? client.properties().max_shared_bytes
                          : std::min(client.properties().max_shared_bytes, kGpuSharedBytes)),
      loop_trips(client.properties().max_loop_trips ? *client.properties().max_loop_trips : kUnlimitedTrips) {}

}  // namespace kiln::library::detail
