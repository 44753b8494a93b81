#include "runtime/devices/device.hpp"

#include <kiln/support/error.hpp>

#include <fmt/format.h>

#include "support/os/host_memory.hpp"

namespace kiln::runtime {
namespace {

[[noreturn]] void refuse(const Device& device, std::string_view code) {
  throw Error(fmt::format("device \"{}\" cannot load {}", device.properties().name, code));
}

[[noreturn]] void refuse_pointers(const Device& device) {
  throw Error(fmt::format("device \"{}\" does not share memory by pointers; copy it", device.properties().name));
}

}  // namespace

std::shared_ptr<void> Device::allocate_pinned(u64 bytes) {
  const auto memory = std::make_shared<support::HostMemory>(bytes, false);
  return memory->data() == nullptr ? nullptr : std::shared_ptr<void>(memory, memory->data());
}

// NOLINTNEXTLINE(*-unnecessary-value-param): other devices keep it.
std::shared_ptr<Allocation> Device::borrow(u64 /*address*/, u64 /*bytes*/, std::shared_ptr<const void> /*owner*/) {
  refuse_pointers(*this);
}
void* Device::pointer_to(const AnyBuffer& /*buffer*/) const { refuse_pointers(*this); }

std::shared_ptr<DeviceStream> Device::borrow_stream(void* /*handle*/) {
  throw Error(fmt::format("device \"{}\" has no native streams; only \"cuda\" and \"hip\" do", properties().name));
}

std::shared_ptr<const DeviceGraph> Device::create_graph(std::vector<Command> commands) {
  return std::make_shared<DeviceGraph>(std::move(commands));
}

std::shared_ptr<const DeviceKernel> Device::restore(std::string_view /*binary*/) { refuse(*this, "a stored kernel"); }

std::shared_ptr<const DeviceKernel> Device::load(const codegen::CpuObject& /*object*/) {
  refuse(*this, "a kernel for the CPU");
}
std::shared_ptr<const DeviceKernel> Device::load(const codegen::GpuImage& /*image*/) {
  refuse(*this, "a kernel for CUDA or HIP");
}
std::shared_ptr<const DeviceModule> Device::load_source(const std::string& /*source*/,
                                                        const std::vector<std::string>& /*options*/) {
  refuse(*this, "CUDA or HIP source");
}
std::shared_ptr<const DeviceModule> Device::load_binary(std::string_view /*image*/) {
  refuse(*this, "PTX, a cubin or a code object");
}

Seconds Device::time(const std::function<void()>& work) {
  sync();
  const auto start = std::chrono::steady_clock::now();
  work();
  sync();
  return std::chrono::steady_clock::now() - start;
}

}  // namespace kiln::runtime
