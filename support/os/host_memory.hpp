#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

namespace kiln::support {

// A block of this process's memory, aligned to a cache line.
class HostMemory {
 public:
  static constexpr std::uint64_t kAlignment = 64;

  HostMemory() = default;
  // Has no data if memory is exhausted. `bytes` is at most `capacity()`.
  HostMemory(std::uint64_t bytes, bool zeroed);
  HostMemory(HostMemory&& other) noexcept { swap(other); }
  HostMemory& operator=(HostMemory&& other) noexcept {
    swap(other);
    return *this;
  }
  ~HostMemory();

  [[nodiscard]] std::byte* data() const { return data_; }

  // The machine's memory and swap, in bytes.
  static std::uint64_t capacity();

 private:
  void map(std::uint64_t bytes);

  void swap(HostMemory& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(mapping_, other.mapping_);
    std::swap(mapped_bytes_, other.mapped_bytes_);
  }

  std::byte* data_ = nullptr;
  void* mapping_ = nullptr;  // Null for a block from the heap.
  std::size_t mapped_bytes_ = 0;
};

}  // namespace kiln::support
