#pragma once

#include <kiln/runtime/client.hpp>

#include <cstdlib>
#include <string>

namespace kiln::tools {

// What `Client::open` takes for it.
inline std::string name_of(const DeviceProperties& device) {
  return device.index == 0 ? device.name : device.name + ':' + std::to_string(device.index);
}

// The default device if the name is empty.
inline Client open_for_replay(const std::string& device, const ClientOptions& options) {
  unsetenv("KILN_RECORD");  // It may be left over from the program's run.
  return Client::open(device.empty() ? name_of(Client::open().properties()) : device, options);
}

}  // namespace kiln::tools
