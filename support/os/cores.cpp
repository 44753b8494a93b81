#include "support/os/cores.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <string>

namespace kiln::support {
namespace {

namespace fs = std::filesystem;

// No limit is "max" in version 2, and -1 in version 1.
std::optional<std::uint32_t> limit_of(const fs::path& group, bool is_version2) {
  std::int64_t quota = 0;
  std::int64_t period = 0;
  if (is_version2) {
    std::ifstream(group / "cpu.max") >> quota >> period;
  } else {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return {};
  return static_cast<std::uint32_t>(std::min<std::int64_t>(((quota - 1) / period) + 1, UINT32_MAX));
}

// Of a list such as "0-7,64-71".
std::uint64_t count_listed(const fs::path& path) {
  std::ifstream list(path);
  std::uint64_t count = 0;
  for (std::uint64_t first = 0; list >> first; list.ignore()) {
    std::uint64_t last = first;
    if (list.peek() == '-') list.ignore() >> last;
    count += last - first + 1;
  }
  return count;
}

}  // namespace

// Every ancestor's limit counts. A container may see its own group at the root, whatever its path is said to be.
std::optional<std::uint32_t> container_cores(const fs::path& root) {
  std::optional<std::uint32_t> least;
  std::ifstream memberships(root / "proc/self/cgroup");
  std::string controllers;
  std::string path;
  while (std::getline(std::getline(std::getline(memberships, path, ':'), controllers, ':'), path)) {
    const bool is_version2 = controllers.empty();
    if (!is_version2 && ("," + controllers + ",").find(",cpu,") == std::string::npos) continue;
    const fs::path top = root / (is_version2 ? "sys/fs/cgroup" : "sys/fs/cgroup/cpu");
    for (fs::path group = fs::path(path).relative_path();; group = group.parent_path()) {
      if (const auto limit = limit_of(top / group, is_version2)) least = std::min(*limit, least.value_or(*limit));
      if (group.empty()) break;
    }
  }
  return least;
}

std::uint32_t usable_cores() {
  std::array<cpu_set_t, 8> mask{};  // Linux allows at most 8,192 processors.
  if (sched_getaffinity(0, sizeof mask, mask.data()) != 0) return 1;
  return std::min<std::uint32_t>(CPU_COUNT_S(sizeof mask, mask.data()), container_cores().value_or(UINT32_MAX));
}

// `sysconf` gives that of the whole package, even in a virtual machine with two of its cores.
std::optional<std::uint64_t> last_level_bytes(std::uint32_t threads, const fs::path& root) {
  const fs::path processors = root / "sys/devices/system/cpu";
  std::uint64_t kib = 0;
  if (!(std::ifstream(processors / "cpu0/cache/index3/size") >> kib)) return {};
  const std::uint64_t sharers = count_listed(processors / "cpu0/cache/index3/shared_cpu_list");
  return (kib << 10) * std::clamp<std::uint64_t>(
                           count_listed(processors / "online") / std::max<std::uint64_t>(sharers, 1), 1, threads);
}

std::uint64_t package_cache_bytes() { return std::max(sysconf(_SC_LEVEL3_CACHE_SIZE), 0L); }

}  // namespace kiln::support
