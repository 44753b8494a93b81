#pragma once

#include <kiln/runtime/element_types.hpp>

namespace kiln::ir {
struct Function;
}

namespace kiln::runtime {

class Device;

// A GPU keeps local arrays in its main memory. Its driver reserves a copy for each unit that could be running at once,
// even if the grid is small, so half a megabyte in a kernel can come to over a hundred gigabytes.
struct LocalRoom {
  u64 units = 1;                   // That the driver reserves a copy for.
  u64 bytes = UINT64_MAX;          // That it has for them all.
  u64 longest_array = UINT64_MAX;  // In scalars, where the driver's compiler has such a limit.

  [[nodiscard]] u64 bytes_per_unit() const { return bytes / units; }
};

// Throws an `Error`, at a local array's line, if the device has no room for the kernel's local arrays.
void check_local_room(const ir::Function& function, Device& device);

}  // namespace kiln::runtime
