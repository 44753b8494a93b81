#pragma once

#include <kiln/runtime/element_types.hpp>
#include <kiln/runtime/launcher.hpp>

#include <utility>

namespace kiln {

namespace detail {

runtime::Memory slice(const runtime::Memory& memory, u64 scalar_bytes, WideInteger begin, WideInteger end);

}  // namespace detail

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
    return Buffer(detail::slice(memory_, sizeof(T), begin, end));
  }

  void register_with(KernelLauncher& launcher) const { launcher.add_buffer(*this); }

 private:
  friend class Client;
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
