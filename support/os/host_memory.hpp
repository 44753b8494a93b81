#pragma once

#include <kiln/runtime/element_types.hpp>

#include <cstddef>
#include <utility>

namespace kiln::runtime {

// A block of this process's memory, aligned to a cache line.
class HostMemory {
 public:
  static constexpr u64 kAlignment = 64;

  HostMemory() = default;
  // Has no data if memory is exhausted. `bytes` is at most `capacity()`.
  HostMemory(u64 bytes, bool zeroed);
  HostMemory(HostMemory&& other) noexcept { swap(other); }
  HostMemory& operator=(HostMemory&& other) noexcept {
    swap(other);
    return *this;
  }
  ~HostMemory();

  [[nodiscard]] std::byte* data() const { return data_; }

  // The machine's memory and swap, in bytes.
  static u64 capacity();

 private:
  void map(u64 bytes);

  void swap(HostMemory& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(mapping_, other.mapping_);
    std::swap(mapped_bytes_, other.mapped_bytes_);
  }

  std::byte* data_ = nullptr;
  void* mapping_ = nullptr;  // Null for a block from the heap.
  std::size_t mapped_bytes_ = 0;
};

}  // namespace kiln::runtime
