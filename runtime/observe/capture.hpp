#pragma once

#include <filesystem>

#include "runtime/devices/device.hpp"

namespace kiln::runtime {

// Writes a launch that is about to run as `<name>-<hash>.krec`, unless this process has written that file. It waits for
// the device's earlier work. If the kernel takes pieces, the dispatch is the first.
void record_launch(const std::filesystem::path& folder, Device& device, const ir::Function& function,
                   const Dispatch& dispatch, bool takes_pieces);

}  // namespace kiln::runtime
