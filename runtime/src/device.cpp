#include "device.hpp"

#include <kiln/ir/error.hpp>

#include <fmt/core.h>

namespace kiln::runtime {
namespace {

[[noreturn]] void refuse(const Device& device, std::string_view code) {
  throw Error(fmt::format("device \"{}\" cannot load {}", device.properties().name, code));
}

}  // namespace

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
