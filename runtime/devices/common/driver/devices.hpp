#pragma once

#include <kiln/runtime/client.hpp>

#include <memory>

#include "runtime/devices/device.hpp"

namespace kiln::runtime {

Census count_cuda_devices();
DeviceProperties describe_cuda_device(u32 index, const ClientOptions& options);
std::shared_ptr<Device> open_cuda_device(u32 index, const ClientOptions& options);

Census count_hip_devices();
DeviceProperties describe_hip_device(u32 index, const ClientOptions& options);
std::shared_ptr<Device> open_hip_device(u32 index, const ClientOptions& options);

}  // namespace kiln::runtime
