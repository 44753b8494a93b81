#include <algorithm>
#include <atomic>

#include "ir/analysis/difference.hpp"
#include "runtime/devices/interp/interp_device.hpp"
#include "support/environment.hpp"

namespace kiln::runtime {
namespace {

// Memory that starts unspecified has a flag for each byte, which a write sets.
struct TrackedAllocation final : Allocation {
  TrackedAllocation(std::shared_ptr<const Device> device, std::shared_ptr<Allocation> own, u64 bytes)
      : Allocation(std::move(device), own->address()), memory(std::move(own)), written(bytes, true) {}

  std::shared_ptr<Allocation> memory;
  support::HostMemory written;
};

std::byte* flags_of(const Memory& memory) {
  const auto* tracked = dynamic_cast<const TrackedAllocation*>(memory.allocation.get());
  return tracked == nullptr ? nullptr : tracked->written.data() + memory.offset;
}

void mark_written(const Memory& memory, u64 bytes) {
  if (std::byte* flags = flags_of(memory)) std::fill_n(flags, bytes, std::byte{1});
}

class CheckDevice final : public interp::InterpDevice {
 public:
  explicit CheckDevice(const ClientOptions& options)
      : InterpDevice("check", "The interpreter, watching for races, stray writes and uninitialised memory", options,
                     ir::Checks{.reads = options.check_reads}) {
    ++open_devices;
  }
  ~CheckDevice() override { --open_devices; }

  static inline std::atomic<u32> open_devices{0};

  std::shared_ptr<Allocation> allocate(u64 bytes, bool zeroed, DeviceStream* stream) override {
    std::shared_ptr<Allocation> memory = InterpDevice::allocate(bytes, true, stream);
    if (zeroed || !memory) return memory;
    auto tracked = std::make_shared<TrackedAllocation>(shared_from_this(), std::move(memory), bytes);
    return tracked->written.data() == nullptr ? nullptr : std::move(tracked);
  }

  // Whoever has the pointer can write unseen.
  [[nodiscard]] void* pointer_to(const AnyBuffer& buffer) const override {
    mark_written(buffer.memory, buffer.bytes());
    return InterpDevice::pointer_to(buffer);
  }

  void write(const Memory& to, std::span<const std::byte> from) override {
    InterpDevice::write(to, from);
    mark_written(to, from.size());
  }

  void copy(const AnyBuffer& from, const AnyBuffer& to) override {
    InterpDevice::copy(from, to);
    if (flags_of(from.memory) != nullptr && flags_of(to.memory) != nullptr) {
      std::copy_n(flags_of(from.memory), from.bytes(), flags_of(to.memory));
    } else {
      mark_written(to.memory, to.bytes());
    }
  }

  void clear(const AnyBuffer& buffer) override {
    InterpDevice::clear(buffer);
    mark_written(buffer.memory, buffer.bytes());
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

std::shared_ptr<Device> interp::open_check_device(u32 /*index*/, const ClientOptions& options) {
  return std::make_shared<CheckDevice>(options);
}

bool is_checking() { return CheckDevice::open_devices > 0 || support::environment("KILN_DEVICE").starts_with("check"); }

void check_same_trace(const ir::Function& first, const ir::Function& again) {
  if (const std::optional<ir::Location> place = ir::first_difference(first, again)) {
    fail(again, *place,
         "this records something else each time that it is traced, so it depends on host state that changes: a global, "
         "or a host variable that a traced loop updates. Other devices would keep what they traced first. Pass the "
         "value as a Val or a Comptime parameter, or keep it in a Var");
  }
}

}  // namespace kiln::runtime
