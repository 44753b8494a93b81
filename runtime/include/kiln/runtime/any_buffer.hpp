#pragma once

#include <kiln/runtime/launcher.hpp>

#include <memory>
#include <optional>

// The untyped forms of `Client`'s buffer operations, for elements whose type is known only at run time.
namespace kiln::runtime {

// A `Buffer` whose element type is a run-time value.
struct AnyBuffer {
  Memory memory;
  ir::Scalar scalar = ir::Scalar::none;

  [[nodiscard]] u64 bytes() const { return memory.size * ir::Type{scalar}.scalar_bytes(); }
  void register_with(KernelLauncher& launcher) const { launcher.add_memory(memory, scalar, 1); }
};

// Describes memory that kiln did not allocate; see `Client::borrow`.
struct Borrowed {
  const void* address = nullptr;
  u64 size = 0;  // In scalars.
  ir::Scalar scalar = ir::Scalar::none;
  bool is_read_only = false;
  std::shared_ptr<const void> owner{};
};

AnyBuffer allocate(const Client& client, u64 size, ir::Scalar scalar, bool zeroed);
AnyBuffer borrow(const Client& client, Borrowed borrowed);
std::shared_ptr<void> allocate_pinned(const Client& client, u64 size, ir::Scalar scalar);
void* pointer_to(const AnyBuffer& buffer);

AnyBuffer slice(const AnyBuffer& buffer, detail::WideInteger begin, detail::WideInteger end);
std::optional<i64> overlap_offset(const AnyBuffer& buffer, const AnyBuffer& other);

// In these functions, `size` is the number of scalars in the host's memory.
AnyBuffer upload(const Client& client, const void* from, u64 size, ir::Scalar scalar);
void download(const Client& client, const AnyBuffer& from, void* to, u64 size);
void copy_in(const Client& client, const void* from, u64 size, const AnyBuffer& to);
void copy_out(const Client& client, const AnyBuffer& from, void* to, u64 size);
void copy(const Client& client, const AnyBuffer& from, const AnyBuffer& to);

// Waits until a stream has finished using the host's memory. It leaves the stream's failures for its next wait to
// throw.
void finish_copies(const Client& client);

}  // namespace kiln::runtime
