#include <kiln/runtime/any_buffer.hpp>

#include <fmt/format.h>

#include <bit>

#include "runtime/client/destination.hpp"

namespace kiln::runtime {
namespace {

u64 bytes_of(ir::Scalar scalar) { return ir::Type{scalar}.scalar_bytes(); }

[[noreturn]] void refuse_allocation(const Device& device, u64 size, ir::Scalar scalar, std::string_view why) {
  throw OutOfMemory(fmt::format("cannot allocate {} elements of {} bytes on device \"{}\": {}", size, bytes_of(scalar),
                                device.properties().name, why));
}

void check_size(const Device& device, u64 size, ir::Scalar scalar) {
  const u64 limit = device.properties().max_buffer_bytes;
  if (size > limit / bytes_of(scalar))
    refuse_allocation(device, size, scalar, fmt::format("the limit for a buffer is {} bytes", limit));
}

enum class Role : u8 { source, target };

void check_end(const Destination& on, std::string_view action, const AnyBuffer& buffer, Role role) {
  const Allocation* allocation = buffer.memory.allocation.get();
  const auto refuse = [&](std::string_view why) { throw Error(fmt::format("cannot {}: {}", action, why)); };
  if (allocation == nullptr) refuse(kNullBuffer);
  if (!on.state().owns(*allocation)) refuse(kForeignBuffer);
  if (role == Role::target && allocation->is_read_only) refuse("the buffer is borrowed from read-only memory");
}

void check_sizes(std::string_view action, u64 from, u64 to) {
  if (from != to) throw Error(fmt::format("cannot {} {} elements into room for {}", action, from, to));
}

void read(const Destination& on, std::string_view action, const AnyBuffer& from, void* to, u64 size) {
  check_sizes(action, from.memory.size, size);
  check_end(on, action, from, Role::source);
  on.read(from.memory, {static_cast<std::byte*>(to), from.bytes()});
}

}  // namespace

AnyBuffer allocate(const Client& client, u64 size, ir::Scalar scalar, bool zeroed) {
  return support::translating_errors([&] {
    const Destination on(client);
    check_size(on.device(), size, scalar);
    std::shared_ptr<Allocation> allocation =
        on.call([&] { return on.device().allocate(size * bytes_of(scalar), zeroed, on.stream()); });
    if (!allocation) refuse_allocation(on.device(), size, scalar, "out of memory");
    AnyBuffer buffer{{for_this_process(std::move(allocation)), 0, size}, scalar};
    if (CommandList* recording = on.recording()) {
      recording->add(buffer.memory.allocation);
      if (zeroed && size > 0) recording->clear(buffer);
    }
    return buffer;
  });
}

AnyBuffer borrow(const Client& client, Borrowed borrowed) {
  return support::translating_errors([&]() -> AnyBuffer {
    const Destination on(client);
    const auto address = std::bit_cast<u64>(borrowed.address);
    const u64 each = bytes_of(borrowed.scalar);
    const auto refuse = [&](std::string_view why) {
      throw Error(fmt::format("cannot borrow {} elements of {} at {}: {}", borrowed.size,
                              to_string(ir::Type{borrowed.scalar}), borrowed.address, why));
    };
    if (address == 0 && borrowed.size != 0) refuse("the pointer is null");
    if (address % each != 0) refuse("the pointer is not aligned to an element");
    if (borrowed.size > (UINT64_MAX - address) / each) refuse("they reach past the end of memory");
    on.device().return_loans();
    std::shared_ptr<Allocation> allocation =
        on.call([&] { return on.device().borrow(address, borrowed.size * each, borrowed.owner); });
    allocation->is_read_only = borrowed.is_read_only;
    return {{for_this_process(std::move(allocation)), 0, borrowed.size}, borrowed.scalar};
  });
}

std::shared_ptr<void> allocate_pinned(const Client& client, u64 size, ir::Scalar scalar) {
  return support::translating_errors([&] {
    Device& device = *state_of(client).device;
    check_size(device, size, scalar);
    std::shared_ptr<void> memory =
        call_driver(device, [&] { return device.allocate_pinned(std::max<u64>(size * bytes_of(scalar), 1)); });
    if (!memory) refuse_allocation(device, size, scalar, "the host is out of memory");
    return for_this_process(std::move(memory));
  });
}

void* pointer_to(const AnyBuffer& buffer) {
  return buffer.memory.allocation ? buffer.memory.allocation->device().pointer_to(buffer) : nullptr;
}

AnyBuffer slice(const AnyBuffer& buffer, detail::WideInteger begin, detail::WideInteger end) {
  const Memory& memory = buffer.memory;
  if (begin.negative || end.negative || begin.bits > end.bits || end.bits > memory.size) {
    throw Error(
        fmt::format("cannot slice [{}, {}) from a buffer of {} elements", begin.text(), end.text(), memory.size));
  }
  return {{memory.allocation, memory.offset + (begin.bits * bytes_of(buffer.scalar)), end.bits - begin.bits},
          buffer.scalar};
}

std::optional<i64> overlap_offset(const AnyBuffer& buffer, const AnyBuffer& other) {
  if (buffer.bytes() == 0 || other.bytes() == 0) return {};
  if (&buffer.memory.allocation->device() != &other.memory.allocation->device()) return {};
  if (!overlap(buffer.memory, buffer.bytes(), other.memory, other.bytes())) return {};
  return static_cast<i64>(address_of(buffer.memory) - address_of(other.memory));
}

// Nothing else has the buffer yet, so there is no stream to wait for.
AnyBuffer upload(const Client& client, const void* from, u64 size, ir::Scalar scalar) {
  return support::translating_errors([&] {
    const Destination on(client);
    AnyBuffer buffer = allocate(client, size, scalar, false);
    on.upload(buffer.memory, {static_cast<const std::byte*>(from), buffer.bytes()});
    return buffer;
  });
}

void download(const Client& client, const AnyBuffer& from, void* to, u64 size) {
  support::translating_errors([&] {
    const Destination on(client);
    read(on, "download", from, to, size);
    on.wait();
  });
}

void copy_in(const Client& client, const void* from, u64 size, const AnyBuffer& to) {
  support::translating_errors([&] {
    const Destination on(client);
    on.check_is_given();
    check_sizes("copy", size, to.memory.size);
    check_end(on, "copy", to, Role::target);
    on.write(to.memory, {static_cast<const std::byte*>(from), to.bytes()});
  });
}

void copy_out(const Client& client, const AnyBuffer& from, void* to, u64 size) {
  support::translating_errors([&] {
    const Destination on(client);
    on.check_is_given();
    read(on, "copy", from, to, size);
    if (on.stream() == nullptr) on.wait();
  });
}

void copy(const Client& client, const AnyBuffer& from, const AnyBuffer& to) {
  support::translating_errors([&] {
    const Destination on(client);
    check_sizes("copy", from.memory.size, to.memory.size);
    check_end(on, "copy", from, Role::source);
    check_end(on, "copy", to, Role::target);
    if (overlap(from.memory, from.bytes(), to.memory, to.bytes())) throw Error("cannot copy: the buffers overlap");
    if (from.bytes() != 0) on.give([&](Commands& commands) { commands.copy(from, to); });
  });
}

void finish_copies(const Client& client) {
  support::translating_errors([&] {
    const Destination on(client);
    if (on.stream() != nullptr) on.await_work();
  });
}

}  // namespace kiln::runtime
