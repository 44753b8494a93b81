#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

namespace kiln::support {

// The cores' worth of time that this process's control groups allow, rounded up. `root` holds `proc` and `sys`.
std::optional<std::uint32_t> container_cores(const std::filesystem::path& root = "/");

// The lesser of that and the size of the calling thread's affinity mask.
std::uint32_t usable_cores();

// The most third-level cache that this many threads can have between them.
std::optional<std::uint64_t> last_level_bytes(std::uint32_t threads, const std::filesystem::path& root = "/");

// The third-level cache of the whole processor, however few of its cores this process has. 0 if it is unknown.
std::uint64_t package_cache_bytes();

}  // namespace kiln::support
