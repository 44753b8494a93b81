#include "interp/interp_device.hpp"

#include <kiln/ir/interpreter.hpp>

#include <fmt/core.h>

#include <bit>
#include <mutex>

#include "host/host_device.hpp"
#include "host/host_memory.hpp"

namespace kiln::runtime {
namespace {

constexpr u32 kDefaultPlaneDim = 8;
constexpr u64 kMaxSharedBytes = u64{1} << 20;

struct InterpKernel final : DeviceKernel {
  InterpKernel(const ir::Function& function, u32 plane_dim) : interpreter(function, plane_dim) {}

  ir::Interpreter interpreter;
};

class InterpDevice final : public HostDevice {
 public:
  using HostDevice::HostDevice;

  Compilation compile(const ir::Function& function, const Specialisation& /*specialisation*/) override {
    return {.kernel = std::make_shared<InterpKernel>(function, properties().plane_dim)};
  }

  void launch(const std::shared_ptr<const DeviceKernel>& kernel, const Dispatch& dispatch) override {
    Arguments arguments;
    pack(dispatch, arguments);
    const CubeCount count = dispatch.cube_count;
    const std::scoped_lock lock(running_);
    static_cast<const InterpKernel&>(*kernel).interpreter.run(arguments.span(), {count.x, count.y, count.z});
  }

 private:
  std::mutex running_;  // One kernel at a time, so that atomics hold between kernels too.
};

}  // namespace

std::shared_ptr<Device> open_interp_device(const ClientOptions& options) {
  const u32 plane_dim = options.plane_dim != 0 ? options.plane_dim : kDefaultPlaneDim;
  if (!std::has_single_bit(plane_dim) || plane_dim < 4 || plane_dim > 32) {
    throw Error(fmt::format("the plane width must be 4, 8, 16 or 32, not {}", plane_dim));
  }
  return std::make_shared<InterpDevice>(DeviceProperties{.name = "interp",
                                                         .description = "The reference interpreter",
                                                         .plane_dim = plane_dim,
                                                         .compute_units = 1,
                                                         .max_cube_units = ir::Interpreter::kMaxCubeUnits,
                                                         .max_shared_bytes = kMaxSharedBytes,
                                                         .max_buffer_bytes = HostMemory::capacity()});
}

}  // namespace kiln::runtime
