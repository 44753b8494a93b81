#pragma once

#include <kiln/runtime/inline_vector.hpp>

#include "device.hpp"
#include "host/host_memory.hpp"

namespace kiln::runtime {

struct HostAllocation : Allocation {
  HostAllocation(std::shared_ptr<const Device> owner, HostMemory block)
      : Allocation(std::move(owner)), memory(std::move(block)) {}

  HostMemory memory;
};

// What devices share that keep their buffers in this process and finish a launch before they return from it.
class HostDevice : public Device {
 public:
  using Device::Device;

  std::shared_ptr<Allocation> allocate(u64 bytes, bool zeroed) override;
  void write(const Memory& to, std::span<const std::byte> from) override;
  void read(const Memory& from, std::span<std::byte> to) override;
  void sync() override {}

 protected:
  using Arguments = detail::InlineVector<u64, 192>;

  // Adds, for each slot, a buffer's address and its length in lines, or a scalar's or an extent's bits.
  static void pack(const Dispatch& dispatch, Arguments& arguments);
};

}  // namespace kiln::runtime
