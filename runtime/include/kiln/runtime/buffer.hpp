#pragma once

#include <kiln/runtime/any_buffer.hpp>
#include <kiln/runtime/element_types.hpp>

#include <utility>

namespace kiln {

namespace runtime {

template <class T>
AnyBuffer untyped(const Buffer<T>& buffer) {
  return {buffer.memory_, detail::kScalarOf<T>};
}

template <class T>
Buffer<T> typed(AnyBuffer buffer) {
  return Buffer<T>(std::move(buffer.memory));
}

}  // namespace runtime

// A reference-counted handle to an array in a device's memory. A `Client` creates it, and only that client can use it.
// The memory lives for as long as a handle or a pending launch refers to it.
template <class T>
class Buffer {
  static_assert(detail::ElementType<T>, "kiln: a Buffer holds bool, i8 to i64, u8 to u64, or a float type");

 public:
  // Makes a handle with no memory, to be assigned to later.
  Buffer() = default;

  // Returns the number of elements.
  [[nodiscard]] u64 size() const { return memory_.size; }

  // Returns a handle to the elements [begin, end), without copying them. Throws an `Error` if they are out of range.
  [[nodiscard]] Buffer slice(detail::WideInteger begin, detail::WideInteger end) const {
    return runtime::typed<T>(runtime::slice(runtime::untyped(*this), begin, end));
  }

  // If the two buffers overlap, returns the offset in bytes from the start of `other` to the start of this one.
  template <class Other>
  [[nodiscard]] std::optional<i64> overlap_offset(const Buffer<Other>& other) const {
    return runtime::overlap_offset(runtime::untyped(*this), runtime::untyped(other));
  }

  // Returns the address of the first element: a host pointer on `cpu`, `interp` and `check`, and a device pointer on
  // `cuda` and `hip`. It does not wait for pending launches.
  [[nodiscard]] T* data() const { return static_cast<T*>(runtime::pointer_to(runtime::untyped(*this))); }

  void register_with(KernelLauncher& launcher) const { launcher.add_buffer(*this); }

 private:
  friend runtime::AnyBuffer runtime::untyped<T>(const Buffer& buffer);
  friend Buffer runtime::typed<T>(runtime::AnyBuffer buffer);
  friend class KernelLauncher;
  friend runtime::EntryPoint;

  explicit Buffer(runtime::Memory memory) : memory_(std::move(memory)) {}

  runtime::Memory memory_;
};

// The argument for an `Array<Line<T>>`.
template <class T>
struct BufferLines {
  Buffer<T> buffer;
  u64 line_size = 1;

  void register_with(KernelLauncher& launcher) const { launcher.add_buffer(buffer, line_size); }
};

// Passes a buffer as lines of `width` elements, which must divide its size.
template <class T>
[[nodiscard]] BufferLines<T> lines(Buffer<T> buffer, u64 width) {
  return {std::move(buffer), width};
}

}  // namespace kiln
