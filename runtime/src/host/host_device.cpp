#include "host/host_device.hpp"

#include <algorithm>
#include <bit>

namespace kiln::runtime {
namespace {

static_assert(HostMemory::kAlignment % Allocation::kAlignment == 0);

std::byte* address_of(const Memory& memory) {
  return static_cast<const HostAllocation&>(*memory.allocation).memory.data() + memory.offset;
}

}  // namespace

std::shared_ptr<Allocation> HostDevice::allocate(u64 bytes, bool zeroed) {
  HostMemory block(bytes, zeroed);
  if (block.data() == nullptr) return nullptr;
  return std::make_shared<HostAllocation>(shared_from_this(), std::move(block));
}

void HostDevice::write(const Memory& to, std::span<const std::byte> from) {
  std::copy_n(from.data(), from.size(), address_of(to));
}

void HostDevice::read(const Memory& from, std::span<std::byte> to) {
  std::copy_n(address_of(from), to.size(), to.data());
}

void HostDevice::pack(const Dispatch& dispatch, Arguments& arguments) {
  for (const Slot& slot : dispatch.slots) {
    if (slot.kind == Slot::Kind::buffer) {
      const Memory& memory = dispatch.buffers[slot.value];
      arguments.push_back(std::bit_cast<std::uintptr_t>(address_of(memory)));
      arguments.push_back(slot.type.is_line() ? memory.size / slot.type.lanes : memory.size);
    } else {
      arguments.push_back(slot.value);
    }
  }
}

}  // namespace kiln::runtime
