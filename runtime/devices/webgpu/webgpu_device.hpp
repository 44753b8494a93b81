#pragma once

#include <kiln/runtime/client.hpp>

#include <memory>

#include "runtime/devices/device.hpp"

namespace kiln::runtime {

Census count_webgpu_devices();
DeviceProperties describe_webgpu_device(u32 index, const ClientOptions& options);
std::shared_ptr<Device> open_webgpu_device(u32 index, const ClientOptions& options);

}  // namespace kiln::runtime
