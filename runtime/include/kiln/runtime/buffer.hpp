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

// A shared handle to elements in one client's memory. The memory lives as long as a handle or a pending launch has it.
template <class T>
class Buffer {
  static_assert(detail::ElementType<T>, "kiln: a Buffer holds bool, i8 to i64, u8 to u64, or a float type");

 public:
  // Has no memory, and is only good for assigning to.
  Buffer() = default;

  [[nodiscard]] u64 size() const { return memory_.size; }

  // The elements [begin, end) of the same memory. Throws an `Error` if they are not all there.
  [[nodiscard]] Buffer slice(detail::WideInteger begin, detail::WideInteger end) const {
    return runtime::typed<T>(runtime::slice(runtime::untyped(*this), begin, end));
  }

  // If the two share memory, how many bytes after the start of `other` this one starts.
  template <class Other>
  [[nodiscard]] std::optional<i64> overlap_offset(const Buffer<Other>& other) const {
    return runtime::overlap_offset(runtime::untyped(*this), runtime::untyped(other));
  }

  // A host pointer on `cpu`, `interp` and `check`, and a device pointer on `cuda` and `hip`. It does not wait.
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
