#pragma once

#include <kiln/ir/function.hpp>

#include <cstdint>

namespace kiln::ir {

struct SharedLayout {
  ResourceTable<std::uint64_t> offsets;  // In bytes, for each shared array that is accessed.
  std::uint64_t bytes = 0;
};

// Places a cube's shared arrays in one block, each aligned to `alignment` or to its element if that needs more. Two
// arrays overlap only if a `sync_cube` that always runs lies between the last use of one and the first of the other.
SharedLayout lay_out_shared(const Function& function, std::uint32_t alignment = 1);

// What the shared arrays take if no two overlap, and each is rounded up to a multiple of `granule` bytes.
std::uint64_t separate_shared_bytes(const Function& function, std::uint32_t granule);

// Throws an `Error`, at the largest array's line, if the arrays need more than `limit` bytes on `place`.
void check_shared_limit(const Function& function, std::uint64_t limit, std::string_view place);

}  // namespace kiln::ir
