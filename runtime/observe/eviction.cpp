#include "runtime/observe/eviction.hpp"

#include <kiln/ir/text.hpp>

#include <algorithm>
#include <array>

#include "ir/pipeline.hpp"
#include "runtime/client/client_state.hpp"
#include "runtime/devices/common/driver_call.hpp"
#include "support/os/cores.hpp"

namespace kiln::runtime {
namespace {

// The sweep is a kernel so that it reaches the caches of every core. It only reads, because dirty cache lines would be
// written back during the work that is timed. The data is all zeros, so the store never runs, and only keeps the load
// from being optimised away.
constexpr std::string_view kSweep = R"(kir 1
kernel "evict_caches"
cube_dim 256 1 1
@data = buffer u32
body {
  %unit: u32 = absolute_pos
  %step: u32 = constant 8
  %index: u32 = mul %unit, %step
  %seen: u32 = load @data[%index]
  %is_step: bool = eq %seen, %step
  if %is_step {
    store @data[%index], %unit
  }
  return
}
)";
constexpr u64 kCubeBytes = 256 * 32;  // Each unit reads one word of a 32-byte sector, which a GPU fetches whole.

// The sweep is several times the size of the last-level cache, because caches do not evict strictly the oldest line. A
// GPU's cache size is unknown here, but the largest have some tens of megabytes.
u64 bytes_to_sweep(const Device& device) {
  constexpr u64 kLeast = u64{64} << 20;
  constexpr u64 kForGpus = u64{256} << 20;
  constexpr u64 kMost = u64{1} << 30;
  const u64 last_level = support::package_cache_bytes();
  const u64 wanted = device.is_asynchronous() || last_level == 0 ? kForGpus : std::clamp(4 * last_level, kLeast, kMost);
  return std::min({wanted, device.properties().max_buffer_bytes / 2, device.grid_limit().x * kCubeBytes});
}

}  // namespace

std::function<void()> cache_eviction(const Client& client) {
  Device& device = *state_of(client).device;
  const u64 cubes = bytes_to_sweep(device) / kCubeBytes;
  const AnyBuffer data = allocate(base_of(client), cubes * kCubeBytes / sizeof(u32), ir::Scalar::u32, false);
  call_driver(device, [&] { device.clear(data); });  // Untouched pages would all map to one physical page.
  const auto kernel =
      call_compiler(device, 0, [&] { return device.compile(ir::prepare(ir::parse(kSweep, "<eviction>")), {}).kernel; });
  return [client, cubes, data, kernel] {
    const std::array slots{Slot{Slot::Kind::buffer, ir::kU32, 1, 0}};
    ClientState& state = state_of(client);
    call_driver(*state.device, [&] { state.after_streams().launch(kernel, {{cubes}, slots, {&data.memory, 1}}); });
    base_of(client).sync();
  };
}

}  // namespace kiln::runtime
