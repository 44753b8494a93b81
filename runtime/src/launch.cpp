#include <kiln/ir/analysis/shared_layout.hpp>
#include <kiln/ir/expansions/grid.hpp>
#include <kiln/ir/expansions/reports.hpp>
#include <kiln/runtime/client.hpp>
#include <kiln/runtime/request.hpp>

#include <fmt/core.h>

#include <algorithm>

#include "client_state.hpp"
#include "dump.hpp"
#include "launch_checks.hpp"

namespace kiln::runtime {
namespace {

template <class... Parts>
u64 packed_bytes(Parts... parts) {
  u64 word = 0;
  ((word = (word << 8) | static_cast<u8>(parts)), ...);
  return word;
}

// Adds what the runtime knows of the launch to what the kernel put in the key.
void complete_key(Request& request, bool in_pieces) {
  for (const Slot& slot : request.slots.span()) {
    const auto facts = slot.kind == Slot::Kind::buffer ? facts_of(request, slot) : Specialisation::BufferFacts{};
    request.key.push_back((u64{slot.argument} << 40) |
                          packed_bytes(slot.kind, slot.type.scalar, slot.type.lanes, facts.exclusive, facts.aligned));
  }
  const CubeDim cube = request.cube_dim;
  request.key.push_back((u64{cube.x} << 32) | cube.y);
  request.key.push_back(cube.z);
  const KernelOptions options = request.options;
  request.key.push_back(
      packed_bytes(options.math, options.bounds, options.assertions, has_large_buffers(request), in_pieces));
}

CachedKernel compile(Device& device, const Request& request, const KernelSource& source, bool in_pieces) {
  const std::shared_ptr<const ir::Function> function = source.build(request);
  const DeviceProperties& properties = device.properties();
  check_shared_limit(*function, properties.max_shared_bytes, fmt::format("device \"{}\"", properties.name));
  const Specialisation specialisation = specialise(request);
  const Dump dump(*function, specialisation);
  const std::shared_ptr<const ir::Function> run = device.checks() ? source.build_for_checking(request) : function;
  Compilation compilation = in_pieces ? device.compile(ir::split_grid(ir::expand_reports(*run)), specialisation)
                                      : device.compile(*run, specialisation);
  if (!compilation.source.empty()) dump.write(compilation.extension, compilation.source);
  return {std::move(compilation.kernel), NarrowUses(*function), report_log_of(*run)};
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

void launch(const Client& client, CubeCount cube_count, Request& request, const KernelSource& source) {
  ClientState& state = state_of(client);
  Device& device = *state.device;
  const bool has_units = check_launch(state, request, cube_count);
  const bool in_pieces = exceeds(cube_count, device.grid_limit());
  complete_key(request, in_pieces);
  const CachedKernel* kernel = state.cache.find(request);
  if (kernel == nullptr)
    kernel = &state.cache.find_or_compile(request, [&] { return compile(device, request, source, in_pieces); });

  if (!has_units) return;
  kernel->narrow_uses.check(request, cube_count);
  state.thread_streams.join();
  std::optional<Reports> reports;
  if (kernel->report_log) reports.emplace(client, *kernel->report_log, request);
  if (in_pieces) {
    launch_in_pieces(device, *kernel, cube_count, request);
  } else {
    device.launch(kernel->code, {cube_count, request.slots.span(), request.buffers.span()});
  }
  if (reports) reports->deliver();
}

}  // namespace kiln::runtime
