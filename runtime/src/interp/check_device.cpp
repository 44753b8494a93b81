#include <algorithm>

#include "interp/interp_device.hpp"

namespace kiln::runtime {
namespace {

// Memory that starts unspecified has a flag for each byte, which a write sets.
struct TrackedAllocation final : HostAllocation {
  using HostAllocation::HostAllocation;

  HostMemory written;
};

std::byte* flags_of(const Memory& memory) {
  std::byte* flags = static_cast<const TrackedAllocation&>(*memory.allocation).written.data();
  return flags == nullptr ? nullptr : flags + memory.offset;
}

class CheckDevice final : public InterpDevice {
 public:
  using InterpDevice::InterpDevice;

  std::shared_ptr<Allocation> allocate(u64 bytes, bool zeroed) override {
    auto allocation = std::make_shared<TrackedAllocation>(shared_from_this(), HostMemory(bytes, true));
    if (!zeroed) allocation->written = HostMemory(bytes, true);
    const bool is_whole = allocation->memory.data() != nullptr && (zeroed || allocation->written.data() != nullptr);
    return is_whole ? allocation : nullptr;
  }

  void write(const Memory& to, std::span<const std::byte> from) override {
    InterpDevice::write(to, from);
    if (std::byte* flags = flags_of(to)) std::fill_n(flags, from.size(), std::byte{1});
  }

  void launch(const std::shared_ptr<const DeviceKernel>& kernel, const Dispatch& dispatch) override {
    std::vector<ir::BufferHistory> histories;
    for (const Slot& slot : dispatch.slots) {
      if (slot.kind == Slot::Kind::buffer) histories.push_back({flags_of(dispatch.buffers[slot.value]), slot.argument});
    }
    run(*kernel, dispatch, histories);
  }
};

}  // namespace

std::shared_ptr<Device> open_check_device(const ClientOptions& options) {
  return std::make_shared<CheckDevice>("check",
                                       "The interpreter, watching for races, stray writes and uninitialised memory",
                                       options, ir::Checks{.reads = options.check_reads});
}

}  // namespace kiln::runtime
