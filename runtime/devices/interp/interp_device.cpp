#include "runtime/devices/interp/interp_device.hpp"

#include <fmt/format.h>

#include <bit>

#include "runtime/devices/interp/modelled_gpu.hpp"

namespace kiln::runtime {
namespace {

constexpr u32 kDefaultPlaneDim = 8;
constexpr u64 kMaxSharedBytes = u64{1} << 20;

struct InterpKernel final : DeviceKernel {
  explicit InterpKernel(ir::Interpreter ready) : interpreter(std::move(ready)) {}

  ir::Interpreter interpreter;
};

u32 choose_plane_dim(u32 wanted) {
  if (wanted == 0) return kDefaultPlaneDim;
  if (!std::has_single_bit(wanted) || wanted < 4 || wanted > ir::Interpreter::kMaxPlaneDim) {
    throw Error(fmt::format("the plane width must be 4, 8, 16, 32 or 64, not {}", wanted));
  }
  return wanted;
}

DeviceProperties describe(std::string name, std::string description, const ClientOptions& options) {
  DeviceProperties own{.name = std::move(name),
                       .description = std::move(description),
                       .plane_dim = choose_plane_dim(options.plane_dim),
                       .compute_units = 1,
                       .max_cube_units = ir::Interpreter::kMaxCubeUnits,
                       .max_shared_bytes = kMaxSharedBytes,
                       .max_buffer_bytes = support::HostMemory::capacity()};
  if (options.modelled_gpu.empty()) return own;
  DeviceProperties modelled = model_gpu(std::move(own), options.modelled_gpu);
  if (options.plane_dim != 0 && options.plane_dim != modelled.plane_dim) {
    throw Error(
        fmt::format("the planes of {} have {} units, not {}", modelled.arch, modelled.plane_dim, options.plane_dim));
  }
  return modelled;
}

}  // namespace

InterpDevice::InterpDevice(std::string name, std::string description, const ClientOptions& options,
                           std::optional<ir::Checks> checks)
    : HostDevice(describe(std::move(name), std::move(description), options)), checks_(checks) {}

Compilation InterpDevice::compile(const ir::Function& function, const Specialisation& /*specialisation*/) {
  if (!properties().arch.empty()) check_fits_modelled_gpu(function, properties().arch);
  return {.kernel = std::make_shared<InterpKernel>(ir::Interpreter(function, properties().plane_dim, checks_))};
}

void InterpDevice::run(const DeviceKernel& kernel, const Dispatch& dispatch,
                       std::span<const ir::BufferHistory> histories) {
  Arguments arguments;
  pack(dispatch, arguments);
  const CubeCount count = dispatch.cube_count;
  const std::scoped_lock lock(running_);
  static_cast<const InterpKernel&>(kernel).interpreter.run(arguments.span(), {count.x, count.y, count.z}, histories);
}

std::shared_ptr<Device> open_interp_device(const ClientOptions& options) {
  return std::make_shared<InterpDevice>("interp", "The reference interpreter", options);
}

}  // namespace kiln::runtime
