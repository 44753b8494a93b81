#pragma once

#include <filesystem>

#include "runtime/devices/device.hpp"

namespace kiln::runtime {

// Records a launch that is about to run in `<name>-<hash>.krec`, unless this process has already written that file. It
// waits for the device's earlier work. If the grid is launched in pieces, `dispatch` is the first piece.
void record_launch(const std::filesystem::path& folder, Device& device, const ir::Function& function,
                   const Dispatch& dispatch, bool takes_pieces);

}  // namespace kiln::runtime
