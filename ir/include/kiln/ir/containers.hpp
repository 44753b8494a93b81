#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <utility>
#include <vector>

// Every pass builds a whole function anew. With a heap block or two for each node, a large function is soon scattered
// over memory, and the allocator and cache misses take most of the time.
namespace kiln::ir {

// A vector of ids that needs the heap only for more than four.
template <class T>
class SmallVector {
 public:
  using value_type = T;  // NOLINT(*-identifier-naming)

  SmallVector() = default;
  explicit SmallVector(std::size_t count, T value = T{0}) { resize(count, value); }
  SmallVector(std::initializer_list<T> values) : SmallVector(values.begin(), values.end()) {}

  template <std::input_iterator Iterator>
  SmallVector(Iterator first, Iterator last) {
    insert(end(), first, last);
  }

  SmallVector(const SmallVector& other) : SmallVector(other.begin(), other.end()) {}
  SmallVector(SmallVector&& other) noexcept { swap(other); }

  SmallVector& operator=(SmallVector other) noexcept {
    swap(other);
    return *this;
  }

  ~SmallVector() {
    if (capacity_ != kInline) delete[] storage_.heap;
  }

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }

  T* begin() { return capacity_ == kInline ? storage_.room.data() : storage_.heap; }
  T* end() { return begin() + size_; }
  T& operator[](std::size_t index) { return begin()[index]; }
  T& front() { return *begin(); }
  T& back() { return end()[-1]; }

  [[nodiscard]] const T* begin() const { return capacity_ == kInline ? storage_.room.data() : storage_.heap; }
  [[nodiscard]] const T* end() const { return begin() + size_; }
  const T& operator[](std::size_t index) const { return begin()[index]; }
  [[nodiscard]] const T& front() const { return *begin(); }
  [[nodiscard]] const T& back() const { return end()[-1]; }

  void reserve(std::size_t count) {
    if (count <= capacity_) return;
    count = std::max<std::size_t>(count, std::size_t{2} * capacity_);
    T* larger = new T[count];
    std::copy_n(begin(), size_, larger);
    if (capacity_ != kInline) delete[] storage_.heap;
    storage_.heap = larger;
    capacity_ = static_cast<std::uint32_t>(count);
  }

  void push_back(T value) {
    reserve(size() + 1);
    begin()[size_++] = value;
  }

  void pop_back() { --size_; }
  void clear() { size_ = 0; }

  void resize(std::size_t count, T value = T{0}) {
    reserve(count);
    while (size_ < count) begin()[size_++] = value;
    size_ = static_cast<std::uint32_t>(count);
  }

  void assign(std::size_t count, T value) { *this = SmallVector(count, value); }

  // The values must not be its own.
  template <std::input_iterator Iterator>
  void insert(const T* place, Iterator first, Iterator last) {
    const std::ptrdiff_t index = place - begin();
    const std::size_t old_size = size_;
    for (; first != last; ++first) push_back(*first);
    std::rotate(begin() + index, begin() + old_size, end());
  }

  void insert(const T* place, T value) { insert(place, &value, &value + 1); }

  friend bool operator==(const SmallVector& a, const SmallVector& b) { return std::ranges::equal(a, b); }

 private:
  static constexpr std::uint32_t kInline = 4;

  union Storage {
    std::array<T, kInline> room{};  // NOLINT(*-invalid-enum-default-initialization): 0 is an id too.
    T* heap;
  };

  void swap(SmallVector& other) noexcept {
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
    std::swap(storage_, other.storage_);
  }

  std::uint32_t size_ = 0;
  std::uint32_t capacity_ = kInline;
  Storage storage_;
};

// A sequence that grows by large blocks, and never moves an element.
template <class T>
class Arena {
 public:
  class Iterator {
   public:
    using value_type = T;                    // NOLINT(*-identifier-naming)
    using difference_type = std::ptrdiff_t;  // NOLINT(*-identifier-naming)

    const T& operator*() const { return (*arena)[index]; }
    const T* operator->() const { return &**this; }
    Iterator& operator++() { return *this = {arena, index + 1}; }
    Iterator operator++(int) { return {arena, index++}; }
    bool operator==(const Iterator&) const = default;

    const Arena* arena = nullptr;
    std::size_t index = 0;
  };

  Arena() = default;
  Arena(Arena&&) noexcept = default;
  ~Arena() = default;

  // A vector's own copy would have no room to grow in place.
  Arena(const Arena& other) {
    for (const T& element : other) push_back(element);
  }

  Arena& operator=(Arena other) noexcept {
    blocks_.swap(other.blocks_);
    return *this;
  }

  [[nodiscard]] std::size_t size() const {
    return blocks_.empty() ? 0 : ((blocks_.size() - 1) * kBlock) + blocks_.back().size();
  }

  [[nodiscard]] Iterator begin() const { return {this, 0}; }
  [[nodiscard]] Iterator end() const { return {this, size()}; }
  T& operator[](std::size_t index) { return blocks_[index / kBlock][index % kBlock]; }
  const T& operator[](std::size_t index) const { return blocks_[index / kBlock][index % kBlock]; }

  void push_back(T element) {
    if (blocks_.empty() || blocks_.back().size() == kBlock) blocks_.emplace_back().reserve(kBlock);
    blocks_.back().push_back(std::move(element));
  }

 private:
  static constexpr std::size_t kBlock = 256;

  std::vector<std::vector<T>> blocks_;
};

}  // namespace kiln::ir
