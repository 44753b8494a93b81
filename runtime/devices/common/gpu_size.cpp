#include "runtime/devices/common/gpu_size.hpp"

#include <algorithm>

#include "support/os/cores.hpp"

namespace kiln::runtime {

// Discrete GPUs have from about 20 to 170 multiprocessors, and integrated ones from 2 to 40. The estimates lean high:
// work that is cut too finely loses a little reuse, while work that is cut too coarsely leaves most of a GPU idle.
u32 GpuSize::compute_units() const {
  if (multiprocessors != 0) return multiprocessors;
  if (kind == Kind::software) return support::usable_cores();
  return kind == Kind::discrete ? 64 : 16;
}

std::optional<LocalRoom> GpuSize::local_room(u64 cube_units) const {
  if (kind == Kind::software) return software_room;
  if (memory_bytes == 0) return {};
  return LocalRoom{.units = std::max(cube_units, u64{multiprocessors} * reserved_units), .bytes = memory_bytes};
}

}  // namespace kiln::runtime
