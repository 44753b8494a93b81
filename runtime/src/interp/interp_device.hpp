#pragma once

#include <kiln/runtime/client.hpp>

#include <memory>

#include "device.hpp"

namespace kiln::runtime {

// Runs kernels in `ir::Interpreter`, on the thread that launches them.
std::shared_ptr<Device> open_interp_device(const ClientOptions& options);

}  // namespace kiln::runtime
