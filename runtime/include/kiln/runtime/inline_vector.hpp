#pragma once

#include <kiln/support/error_boundary.hpp>

#include <cstddef>
#include <memory>
#include <span>

namespace kiln::detail {

// A small vector that stores its first N elements inline, and leaves unused capacity uninitialised. A launch keeps
// these on its stack so that it need not allocate.
template <class T, std::size_t N>
class InlineVector {
 public:
  InlineVector() {}  // NOLINT(*-use-equals-default, *-member-init): the room stays raw.
  InlineVector(const InlineVector&) = delete;
  InlineVector& operator=(const InlineVector&) = delete;
  ~InlineVector() { release(); }

  void push_back(T value) {
    if (size_ == capacity_) [[unlikely]] {
      grow(2 * capacity_);
    }
    std::construct_at(data_ + size_, std::move(value));
    ++size_;
  }

  void reserve(std::size_t capacity) {
    if (capacity > capacity_) grow(capacity);
  }

  [[nodiscard]] std::span<const T> span() const { return {data_, size_}; }
  [[nodiscard]] std::span<T> span() { return {data_, size_}; }

 private:
  [[gnu::noinline]] void grow(std::size_t capacity) {
    T* larger = support::translating_errors([&] { return std::allocator<T>().allocate(capacity); });
    std::uninitialized_move_n(data_, size_, larger);
    release();
    data_ = larger;
    capacity_ = capacity;
  }

  void release() {
    std::destroy_n(data_, size_);
    if (capacity_ != N) std::allocator<T>().deallocate(data_, capacity_);
  }

  union {
    T room_[N];  // NOLINT(*-identifier-naming): it is private. Its elements begin their lives one by one.
  };
  T* data_ = room_;
  std::size_t size_ = 0;
  std::size_t capacity_ = N;
};

}  // namespace kiln::detail
