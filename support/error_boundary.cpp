#include <kiln/support/error_boundary.hpp>

#include <fmt/core.h>
#include <malloc.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <new>
#include <system_error>

namespace kiln::ir {
namespace {

// Making an exception's message takes memory, but copying an exception does not. This one is never destroyed, since
// static destructors may call kiln.
const OutOfMemory& prepared_error() {
  static const OutOfMemory& error = *new OutOfMemory("the host is out of memory");
  return error;
}

[[gnu::constructor]] void prepare_while_there_is_memory() { prepared_error(); }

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

constinit thread_local const std::exception* users_exception = nullptr;  // NOLINT(*-avoid-non-const-global-variables)

void rethrow_as_error() {
  try {
    throw;
  } catch (const std::exception& thrown) {
    if (&thrown == users_exception) throw;
  }
  try {
    try {
      throw;
    } catch (const std::length_error& error) {
      throw OutOfMemory(fmt::format("the host cannot hold that much: {}", error.what()));
    } catch (const std::system_error& error) {
      throw Error(fmt::format("the system has refused a request: {}", error.what()));
    }
  } catch (const std::bad_alloc&) {
    throw OutOfMemory(prepared_error());
  }
}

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

}  // namespace kiln::ir
