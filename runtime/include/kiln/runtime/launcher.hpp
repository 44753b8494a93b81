#pragma once

#include <kiln/runtime/element_types.hpp>
#include <kiln/runtime/host_numbers.hpp>
#include <kiln/runtime/request.hpp>

#include <string_view>

namespace kiln {

template <class T>
class Buffer;

// Collects the buffers and scalars of one launch, in the order in which the kernel's parameters take them. Their types
// and line sizes select the compiled kernel; their values do not.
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

  // A size or a stride. A launch in which the kernel reads it as u32, and it does not fit, is refused.
  void add_extent(u64 value) { request_->slots.push_back({runtime::Slot::Kind::extent, ir::kU64, argument_, value}); }

  // A host value that selects the compiled kernel. `label` is what KILN_LOG calls it, and must last until the launch
  // returns.
  template <class T>
  void add_key(const T& value, const char* label = nullptr) {
    request_->add_key(value, argument_, label);
  }

  // Registers a part of the argument that will be gone before the launch returns.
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

// What can be given to a launch.
template <class A>
concept ArgSettings = requires(const A& argument, KernelLauncher& launcher) { argument.register_with(launcher); };

namespace detail {

void check_line_size(const KernelLauncher& launcher, u64 line_size);

[[noreturn]] void refuse_number(const KernelLauncher& launcher, HostValue number, ir::Scalar type);

}  // namespace detail
}  // namespace kiln
