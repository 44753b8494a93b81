#pragma once

#include "runtime/observe/saved_launch.hpp"

namespace kiln::runtime {

// Adds a saved launch's arguments to a request. `blocks` holds the memory of each of the saved launch's blocks.
inline void add_arguments(Request& request, std::span<const ir::Resource* const> parameters,
                          std::span<const SavedLaunch::Argument> arguments, std::span<const Memory> blocks) {
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    const auto& [number, block, offset, value] = arguments[index];
    const ir::Resource& parameter = *parameters[index];
    if (parameter.space == ir::Space::buffer) {
      request.slots.push_back({Slot::Kind::buffer, parameter.type, number, request.buffers.span().size()});
      request.buffers.push_back({blocks[block].allocation, offset, value});
    } else {
      const Slot::Kind kind = parameter.space == ir::Space::extent ? Slot::Kind::extent : Slot::Kind::scalar;
      request.slots.push_back({kind, parameter.type, number, value});
    }
  }
}

}  // namespace kiln::runtime
