#pragma once

#include <kiln/runtime/client.hpp>

#include <memory>
#include <string_view>

#include "runtime/devices/device.hpp"

namespace kiln::runtime {

// Opens "name" or "name:index". Throws an `Error` that says why if there is no such device.
std::shared_ptr<Device> open_device(std::string_view name, const ClientOptions& options);

// Opens KILN_DEVICE, or else the first device that is present and fit to be the default. Throws an `Error` if there is
// none.
std::shared_ptr<Device> open_default_device();

}  // namespace kiln::runtime
