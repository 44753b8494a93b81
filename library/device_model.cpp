#include <kiln/library/detail/device_model.hpp>

#include <algorithm>
#include <bit>

namespace kiln::library::detail {
namespace {

constexpr u32 kLargeCube = 256;
constexpr u64 kUnlimitedTrips = u64{1} << 40;   // Far more than any tensor has elements.
constexpr u64 kGpuSharedBytes = u64{48} << 10;  // More leaves room for too few cubes at once.

}  // namespace

DeviceModel::DeviceModel(const Client& client)
    : is_cpu(client.properties().target.features.runs_cubes_on_threads),
      cubes_may_wait(client.properties().target.features.cubes_make_progress),
      plane(client.properties().plane_dim),
      cube(std::min(kLargeCube, std::bit_floor(client.properties().max_cube_units))),
      compute_units(std::max(client.properties().compute_units, 1U)),
      shared_bytes(is_cpu ? client.properties().max_shared_bytes
                          : std::min(client.properties().max_shared_bytes, kGpuSharedBytes)),
      loop_trips(client.properties().max_loop_trips ? *client.properties().max_loop_trips : kUnlimitedTrips) {}

}  // namespace kiln::library::detail
