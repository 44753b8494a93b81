#pragma once

#include <kiln/runtime/client.hpp>

#include <memory>

#include "runtime/devices/device.hpp"

namespace kiln::runtime {

// Runs kernels from `CpuCompiler` on a pool of threads. Starts no thread until a launch needs it.
std::shared_ptr<Device> open_cpu_device(const ClientOptions& options);

}  // namespace kiln::runtime
