#include "runtime/devices/webgpu/webgpu_device.hpp"

namespace kiln::runtime {

Census count_webgpu_devices() { throw Error("kiln was built with KILN_WEBGPU off"); }

DeviceProperties describe_webgpu_device(u32 /*index*/, const ClientOptions& /*options*/) {
  support::internal_error("there is no WebGPU device to describe");
}

std::shared_ptr<Device> open_webgpu_device(u32 /*index*/, const ClientOptions& /*options*/) {
  support::internal_error("there is no WebGPU device to open");
}

}  // namespace kiln::runtime
