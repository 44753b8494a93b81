#pragma once

#include <kiln/runtime/inline_vector.hpp>

#include <atomic>
#include <list>
#include <mutex>

#include "runtime/devices/device.hpp"
#include "support/os/host_memory.hpp"

namespace kiln::runtime {

// What devices share that keep their buffers in this process and finish a launch before they return from it.
class HostDevice : public Device {
 public:
  explicit HostDevice(DeviceProperties properties);

  [[nodiscard]] bool is_asynchronous() const override { return false; }

  std::shared_ptr<Allocation> allocate(u64 bytes, bool zeroed, DeviceStream* stream) override;
  MemoryPool::Usage memory_usage() override;
  void release_memory() override;
  std::shared_ptr<Allocation> borrow(u64 address, u64 bytes, std::shared_ptr<const void> owner) override;
  [[nodiscard]] void* pointer_to(const AnyBuffer& buffer) const override;
  void return_loans() override;

  void write(const Memory& to, std::span<const std::byte> from) override;
  void read(const Memory& from, std::span<std::byte> to) override;
  void copy(const AnyBuffer& from, const AnyBuffer& to) override;
  void clear(const AnyBuffer& buffer) override;
  void sync() override {}

 protected:
  using Arguments = detail::InlineVector<u64, 192>;

  // Adds, for each slot, a buffer's address and its length in lines, or a scalar's or an extent's bits.
  static void pack(const Dispatch& dispatch, Arguments& arguments);

 private:
  struct Loan;
  struct Storage;
  using Owners = std::list<std::shared_ptr<const void>>;

  std::mutex mutex_;
  MemoryPool pool_;
  Owners ended_loans_;
  std::atomic<bool> has_ended_loans_ = false;
};

}  // namespace kiln::runtime
