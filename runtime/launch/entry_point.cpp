#include <kiln/ir/function.hpp>
#include <kiln/runtime/typed_kernel.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>

#include "runtime/client/destination.hpp"
#include "runtime/client/module_state.hpp"
#include "runtime/devices/common/driver_call.hpp"
#include "runtime/launch/launch_checks.hpp"
#include "runtime/launch/launchable.hpp"

namespace kiln::runtime {
namespace {

// A value travels in slots of this many bytes.
constexpr u32 kSlotBytes = sizeof(Slot::value);

std::string describe(const ParameterType& type) {
  if (type.scalar == ir::Scalar::none) return fmt::format("{} bytes", type.bytes);
  return fmt::format(fmt::runtime(type.is_buffer ? "Buffer<{}>" : "{}"), to_string(ir::Type{type.scalar}));
}

void check_signature(std::string_view name, std::span<const ParameterType> wanted,
                     std::span<const ParameterType> given) {
  const auto fits = [](const ParameterType& a, const ParameterType& b) {
    return a.scalar == ir::Scalar::none ? a.bytes == b.bytes : a.is_buffer == b.is_buffer && a.scalar == b.scalar;
  };
  if (wanted.size() != given.size()) {
    std::vector<std::string> all;
    for (const ParameterType& type : wanted) all.push_back(describe(type));
    throw Error(fmt::format("kernel {:?} takes {} arguments ({}), not {}", name, wanted.size(), fmt::join(all, ", "),
                            given.size()));
  }
  for (std::size_t index = 0; index < wanted.size(); ++index) {
    if (fits(wanted[index], given[index])) continue;
    throw Error(fmt::format("kernel {:?}: argument {} must be {}, not {}", name, index + 1, describe(wanted[index]),
                            describe(given[index])));
  }
}

codegen::ArgumentLayout lay_out(std::span<const ParameterPlace> places, std::span<const ParameterType> types) {
  using Kind = codegen::ArgumentLayout::Kind;
  codegen::ArgumentLayout layout;
  for (std::size_t index = 0; index < places.size(); ++index) {
    const auto [offset, bytes] = places[index];
    for (u32 done = 0; done < bytes; done += kSlotBytes) {
      const auto slot = static_cast<u32>(layout.fields.size());
      layout.fields.push_back({types[index].is_buffer ? Kind::address : Kind::value, slot, slot, offset + done,
                               std::min(bytes - done, kSlotBytes)});
    }
    layout.bytes = std::max(layout.bytes, offset + bytes);
  }
  return layout;
}

// Refuses a cube other than the one that the kernel was compiled for.
void check_cube(CubeDim cube, const Request& request, u32 shared_bytes) {
  if (request.cube_dim != cube)
    request.refuse(0, fmt::format("it was compiled for a block of ({}, {}, {})", cube.x, cube.y, cube.z));
  if (shared_bytes != 0) request.refuse(0, "it sets its own shared memory, so shared_bytes must be 0");
}

}  // namespace

struct EntryPoint::State {
  State(const Module& of, std::string_view wanted, std::span<const ParameterType> given)
      : module(of), name(wanted), types(given.begin(), given.end()), line_sizes(given.size(), 1) {
    const ModuleState& state = *module.state_;
    if (state.origin) {
      find_own(*state.origin->function);
      kernel.emplace(*state.origin->function, state.kernel);
      std::ranges::move(assumption_rules(*state.origin->function, state.origin->specialisation),
                        std::back_inserter(kernel->rules));
    } else {
      find_foreign(*state.foreign);
    }
  }

  void find_own(const ir::Function& function) {
    if (name != function.name)
      throw Error(fmt::format("the module has no kernel {:?}, only {:?}", name, function.name));
    std::vector<ParameterType> wanted;
    line_sizes.clear();
    for (const ir::Resource& resource : function.resources) {
      if (!resource.is_parameter()) continue;
      wanted.push_back({resource.space == ir::Space::buffer, resource.type.scalar, resource.type.scalar_bytes()});
      line_sizes.push_back(resource.type.lanes);
    }
    check_signature(name, wanted, types);
  }

  void find_foreign(const DeviceModule& foreign) {
    const std::vector<ParameterPlace> places = foreign.signature(name);
    std::vector<ParameterType> wanted;
    wanted.reserve(places.size());
    for (const ParameterPlace& place : places) wanted.push_back({false, ir::Scalar::none, place.bytes});
    check_signature(name, wanted, types);
    kernel.emplace(name, foreign.kernel(name, lay_out(places, types)));
    if (const auto& watcher = state_of(module.client()).watcher) watcher->introduce(*kernel->code, name, nullptr);
  }

  Module module;
  std::string name;
  std::vector<ParameterType> types;
  std::vector<u32> line_sizes;
  std::optional<Launchable> kernel;
};

EntryPoint::EntryPoint(const Module& module, std::string_view name, std::span<const ParameterType> types)
    : state_(call_compiler(*state_of(module.client()).device, 0,
                           [&] { return for_this_process(std::make_shared<const State>(module, name, types)); })) {}

void EntryPoint::launch_and_wait(const Stream& stream, const LaunchParams& params,
                                 std::span<const void* const> arguments, detail::SourceLine at) const {
  launch(params, arguments, at, true);
  // Unlike `sync`, an event does not take the failures of work that other threads add to the stream meanwhile.
  if (!Destination(stream).is_settled()) stream.record().wait();
}

void EntryPoint::launch(const LaunchParams& params, std::span<const void* const> arguments, detail::SourceLine at,
                        bool is_awaited) const {
  support::translating_errors([&] {
    Request request(state_->name, {}, params.block, at);
    for (u32 index = 0; index < arguments.size(); ++index) {
      const ParameterType& type = state_->types[index];
      if (type.is_buffer) {
        KernelLauncher(request, index + 1)
            .add_memory(*static_cast<const Memory*>(arguments[index]), type.scalar, state_->line_sizes[index]);
        continue;
      }
      for (u32 done = 0; done < type.bytes; done += kSlotBytes) {
        Slot slot{Slot::Kind::scalar, {type.scalar}, index + 1, 0};
        std::memcpy(&slot.value, static_cast<const char*>(arguments[index]) + done,
                    std::min(type.bytes - done, kSlotBytes));
        request.slots.push_back(slot);
      }
    }

    ClientState& client = state_of(state_->module.client());
    const DeviceProperties& device = client.device->properties();
    if (params.stream && &state_of(*params.stream) != &client)
      request.refuse(0, "the stream belongs to another client");
    const bool has_units = check_launch(client, request, params.grid);
    if (const auto& origin = state_->module.state_->origin)
      check_cube(origin->function->cube_dim, request, params.shared_bytes);
    if (params.shared_bytes > device.max_shared_bytes) {
      request.refuse(0, fmt::format("{} bytes of shared memory exceed the limit of {} bytes in a cube on device \"{}\"",
                                    params.shared_bytes, device.max_shared_bytes, device.name));
    }
    if (!has_units) return;
    if (const CubeCount most = client.device->grid_limit(); exceeds(params.grid, most)) {
      request.refuse(0, fmt::format("a ready-made kernel's grid cannot exceed ({}, {}, {}) on device \"{}\"", most.x,
                                    most.y, most.z, device.name));
    }
    enqueue(params.stream ? *params.stream : state_->module.client(), *state_->kernel, request, params.grid,
            {params.shared_bytes, is_awaited});
  });
}

}  // namespace kiln::runtime
