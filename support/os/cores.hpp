#pragma once

#include <kiln/runtime/element_types.hpp>

#include <filesystem>
#include <optional>

namespace kiln::runtime {

// The cores' worth of time that this process's control groups allow, rounded up. `root` holds `proc` and `sys`.
std::optional<u32> container_cores(const std::filesystem::path& root = "/");

// The lesser of that and the size of the calling thread's affinity mask.
u32 usable_cores();

// The most third-level cache that this many threads can have between them.
std::optional<u64> last_level_bytes(u32 threads, const std::filesystem::path& root = "/");

}  // namespace kiln::runtime
