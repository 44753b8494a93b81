#pragma once

#include <kiln/runtime/client.hpp>

#include "runtime/devices/device.hpp"

namespace kiln::runtime {

Census count_opencl_devices();
DeviceProperties describe_opencl_device(u32 index, const ClientOptions& options);
std::shared_ptr<Device> open_opencl_device(u32 index, const ClientOptions& options);

}  // namespace kiln::runtime
