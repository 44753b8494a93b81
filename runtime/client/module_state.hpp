#pragma once

#include <optional>

#include "runtime/devices/device.hpp"

namespace kiln::runtime {

// One of kiln's own kernels with its origin, or else a module of others.
struct ModuleState {
  std::shared_ptr<const DeviceKernel> kernel{};
  std::optional<codegen::Origin> origin{};
  std::shared_ptr<const DeviceModule> foreign{};
};

}  // namespace kiln::runtime
