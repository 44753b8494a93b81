#include "support/os/host_memory.hpp"

#include <sys/mman.h>
#include <sys/sysinfo.h>

#include <atomic>
#include <cstring>
#include <memory>
#include <new>

namespace kiln::support {
namespace {

constexpr std::size_t kHugePageBytes = std::size_t{2} << 20;
constexpr std::align_val_t kHeapAlignment{HostMemory::kAlignment};

// A kernel walks its buffers in step. If they all began on a page boundary, each load would seem to depend on the last
// store (4K aliasing), and all would compete for the same cache sets. Successive blocks begin a page and five cache
// lines further on, which spreads them over both the L1's and the L2's sets.
std::size_t next_stagger() {
  static std::atomic<std::size_t> blocks{0};
  return (blocks.fetch_add(1, std::memory_order_relaxed) % 16) * (4096 + (5 * HostMemory::kAlignment));
}

}  // namespace

HostMemory::HostMemory(std::uint64_t bytes, bool zeroed) {
  if (bytes >= kHugePageBytes) {
    map(bytes);
    return;
  }
  data_ = static_cast<std::byte*>(::operator new(bytes, kHeapAlignment, std::nothrow));
  if (zeroed && data_ != nullptr) std::memset(data_, 0, bytes);
}

// Fresh pages are zero, and take no memory until they are touched: neither does the slack for alignment.
void HostMemory::map(std::uint64_t bytes) {
  const std::size_t stagger = next_stagger();
  const std::size_t used = stagger + bytes;
  std::size_t room = used + kHugePageBytes;
  void* start = mmap(nullptr, room, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) return;
  mapping_ = start;
  mapped_bytes_ = room;
  std::align(kHugePageBytes, used, start, room);
  madvise(start, used, MADV_HUGEPAGE);  // Only advice: a system without huge pages refuses it.
  data_ = static_cast<std::byte*>(start) + stagger;
}

HostMemory::~HostMemory() {
  if (mapping_ != nullptr) {
    munmap(mapping_, mapped_bytes_);
  } else {
    ::operator delete(data_, kHeapAlignment);
  }
}

std::uint64_t HostMemory::capacity() {
  struct sysinfo system{};
  sysinfo(&system);
  return (std::uint64_t{system.totalram} + system.totalswap) * system.mem_unit;
}

}  // namespace kiln::support
