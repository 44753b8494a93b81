#include "runtime/devices/interp/interp_device.hpp"

#include <fmt/format.h>

#include <bit>

#include "codegen/refusals.hpp"
#include "runtime/devices/interp/modelled_gpu.hpp"

namespace kiln::runtime::interp {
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

// The interpreter takes after the kind of device whose planes it has, so that both kinds of the library's kernels can
// be checked on it.
codegen::Target own_target(u32 plane_dim) {
  constexpr u32 kGpuPlane = 32;
  return {.name = "the interpreter",
          .plane_dim = plane_dim,
          .limits = {.cube_units = ir::Interpreter::kMaxCubeUnits, .shared_bytes = kMaxSharedBytes},
          .features = {.divides_exactly = true,
                       .keeps_subnormals = true,
                       .runs_cubes_on_threads = plane_dim < kGpuPlane,
                       .cubes_make_progress = plane_dim >= kGpuPlane}};
}

DeviceProperties describe(std::string name, std::string description, const ClientOptions& options) {
  const std::string& arch = options.modelled_gpu;
  codegen::Target target = own_target(choose_plane_dim(options.plane_dim));
  if (!arch.empty()) {
    target = modelled_target(arch);
    description += ", modelling " + arch;
    if (options.plane_dim != 0 && options.plane_dim != target.plane_dim)
      throw Error(fmt::format("the planes of {} have {} units, not {}", arch, target.plane_dim, options.plane_dim));
  }
  return {.name = std::move(name),
          .description = std::move(description),
          .arch = arch,
          .compute_units = arch.empty() ? 1 : modelled_compute_units(arch),
          .max_buffer_bytes = support::HostMemory::capacity(),
          .target = std::move(target)};
}

std::shared_ptr<Device> open_device(u32 /*index*/, const ClientOptions& options) {
  return std::make_shared<InterpDevice>("interp", "The reference interpreter", options);
}

constexpr std::array kKinds{DeviceKind{.name = "interp", .open = open_device, .may_be_default = false},
                            DeviceKind{.name = "check", .open = open_check_device, .may_be_default = false}};

}  // namespace

InterpDevice::InterpDevice(std::string name, std::string description, const ClientOptions& options,
                           std::optional<ir::Checks> checks)
    : HostDevice(describe(std::move(name), std::move(description), options)), checks_(checks) {}

Compilation InterpDevice::compile(const ir::Function& function, const Specialisation& /*specialisation*/) {
  check_local_limits(function, properties().target);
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

extern constexpr std::span<const DeviceKind> kDeviceKinds = kKinds;

}  // namespace kiln::runtime::interp
