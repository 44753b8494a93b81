#pragma once

#include <kiln/runtime/element_types.hpp>

#include <optional>
#include <string>
#include <vector>

namespace kiln {

struct DeviceProperties {
  std::string name;         // What `Client::open` takes.
  std::string description;  // For people.
  u32 plane_dim = 0;
  u32 compute_units = 0;  // How many cubes can run at once.
  u32 max_cube_units = 0;
  u64 max_shared_bytes = 0;  // In one cube.
  u64 max_buffer_bytes = 0;
  bool flushes_subnormals = false;
};

// A device, or the reason for the lack of one.
struct DeviceStatus {
  std::string name;
  std::optional<DeviceProperties> properties;
  std::string why_absent;  // Empty if there are properties.
};

// Every device that kiln knows of, the fastest first.
std::vector<DeviceStatus> devices();

}  // namespace kiln
