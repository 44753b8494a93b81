#pragma once

#include <map>
#include <string>

#include "runtime/observe/saved_launch.hpp"

namespace kiln::tools {

// What `Client::open` takes for it.
std::string name_of(const DeviceProperties& device);

// One device, with a client for each width of planes that recordings ask for.
class ReplayDevice {
 public:
  // The default device if the name is empty.
  ReplayDevice(const std::string& name, ClientOptions options);

  [[nodiscard]] const Client& usual() const { return usual_; }

  // It has the recording's planes if the kernel uses planes or ran on this kind of device, unless the device cannot
  // have them or KILN_PLANE_DIM is set.
  const Client& client_for(const runtime::SavedLaunch& saved);

 private:
  ClientOptions options_;
  Client usual_;
  std::map<u32, Client> by_plane_dim_;
};

// What to tell the user if the kernel uses planes, and the device's are not the recording's. Otherwise empty.
std::string note_on_planes(const runtime::SavedLaunch& saved, const DeviceProperties& device);

}  // namespace kiln::tools
