#include <kiln/runtime/kernel_key.hpp>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <bit>

#include "support/os/memory.hpp"

namespace kiln::runtime {

Digest digest_of(const void* bytes, std::size_t size) {
  const XXH128_hash_t hash = XXH3_128bits(bytes, size);
  return {hash.low64, hash.high64};
}

// Linux maps nothing in the first page, and gives a program addresses of at most 56 bits. A small integer is below that
// range and a `double` is above it, so they are not taken for pointers.
//
// A type with less than a pointer's alignment holds one only if it is packed. Far more often the word is two small
// integers, so it is worth asking the system.
bool KernelKey::has_possible_address(std::span<const std::byte> bytes, std::size_t alignment) {
  for (; bytes.size() >= sizeof(u64); bytes = bytes.subspan(std::min(alignment, sizeof(u64)))) {
    u64 word = 0;
    std::memcpy(&word, bytes.data(), sizeof word);
    if (word >= 4096 && word >> 56 == 0 && (alignment >= alignof(void*) || support::is_mapped(word))) return true;
  }
  return false;
}

}  // namespace kiln::runtime
