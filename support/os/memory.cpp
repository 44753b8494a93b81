#include "support/os/memory.hpp"

#include <kiln/support/error.hpp>

#include <fmt/format.h>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstdlib>

namespace kiln::support {
namespace {

// What `malloc` really gives for a request, or 0 if it fails.
std::size_t try_malloc(std::size_t bytes) {
  void* volatile block = std::malloc(bytes);  // Volatile, or the compiler would remove the pair of calls.
  const std::size_t given = malloc_usable_size(block);
  std::free(block);
  return given;
}

bool can_map(std::size_t bytes) {
  void* start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return start != MAP_FAILED && munmap(start, bytes) == 0;
}

}  // namespace

void require_memory(std::size_t bytes) {
  // An estimate for a huge kernel may exceed all the memory of a machine that could compile it.
  constexpr std::size_t kLargestCheck = std::size_t{1} << 30;
  // A thread for which glibc could not reserve an arena gets a whole page for each allocation, however small.
  constexpr std::size_t kWasteWithoutArena = 24;
  if (try_malloc(1) > 1024) bytes *= kWasteWithoutArena;
  bytes = std::min(bytes, kLargestCheck);
  // Freeing a large block would raise the size from which `malloc` maps memory, for the whole program. So the heap is
  // asked only if the system has no more to give.
  if (can_map(bytes) || try_malloc(bytes) != 0) return;
  throw OutOfMemory(fmt::format("the host is out of memory: a compiler or a driver needs {} MiB", (bytes >> 20) + 1));
}

bool is_mapped(std::uint64_t address) {
  const std::uint64_t page = address - (address % static_cast<std::uint64_t>(getpagesize()));
  unsigned char is_resident = 0;
  return mincore(std::bit_cast<void*>(page), 1, &is_resident) == 0 || errno != ENOMEM;
}

void trim_heap() { malloc_trim(0); }

}  // namespace kiln::support
