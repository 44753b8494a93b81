#pragma once

#include <kiln/runtime/element_types.hpp>
#include <kiln/runtime/host_numbers.hpp>
#include <kiln/runtime/request.hpp>

#include <string_view>

namespace kiln {

template <class T>
class Buffer;

// Collects the buffers and scalars of one launch. Each argument's `register_with` adds its own, in the order in which
// the kernel's parameter reads them. A kernel is compiled for their types and line sizes, but not for their values.
class KernelLauncher {
 public:
  KernelLauncher(runtime::Request& request, u32 argument) : request_(&request), argument_(argument) {}

  template <class T>
  void add_buffer(const Buffer<T>& buffer, u64 line_size = 1) {
    add_memory(buffer.memory_, detail::kScalarOf<T>, line_size);
  }

  template <detail::ElementType T>
  void add_scalar(T value) {
    request_->slots.push_back({runtime::Slot::Kind::scalar, {detail::kScalarOf<T>}, argument_, detail::bits_of(value)});
  }

  // Adds a size or a stride. If the kernel reads it as a u32 and it does not fit, the launch is refused.
  void add_extent(u64 value) { request_->slots.push_back({runtime::Slot::Kind::extent, ir::kU64, argument_, value}); }

  // Adds a host value to the cache key, so that each distinct value compiles its own kernel. `label` names the value in
  // KILN_LOG's output, and must stay valid until the launch returns.
  template <class T>
  void add_key(const T& value, const char* label = nullptr) {
    request_->add_key(value, argument_, label);
  }

  // Registers a part of the argument that may be destroyed before the launch returns.
  template <class Part>
  void add_temporary(const Part& part) {
    part.register_with(*this);
  }

  // Throws an `Error` that names the launch's line, the kernel and this argument.
  [[noreturn]] void refuse(std::string_view what) const { request_->refuse(argument_, what); }

 private:
  friend runtime::AnyBuffer;
  friend runtime::EntryPoint;

  void add_memory(const runtime::Memory& memory, ir::Scalar scalar, u64 line_size);

  runtime::Request* request_;
  u32 argument_;
};

// A type that can be passed as a launch's argument.
template <class A>
concept ArgSettings = requires(const A& argument, KernelLauncher& launcher) { argument.register_with(launcher); };

namespace detail {

void check_line_size(const KernelLauncher& launcher, u64 line_size);

[[noreturn]] void refuse_number(const KernelLauncher& launcher, HostValue number, ir::Scalar type);

}  // namespace detail
}  // namespace kiln
