#pragma once

#include <kiln/codegen/gpu_compiler.hpp>
#include <kiln/runtime/client.hpp>
#include <kiln/runtime/devices.hpp>
#include <kiln/support/error.hpp>
#include <kiln/targets/cpu.hpp>

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "runtime/launch/local_room.hpp"
#include "runtime/memory/memory_pool.hpp"
#include "runtime/streams/commands.hpp"

namespace kiln::runtime {

class Device;
struct KernelNotes;

// A block of a device's memory. It keeps its device alive, so clients and buffers may be destroyed in any order.
class Allocation {
 public:
  // Every device starts its own allocations at a multiple of this many bytes.
  static constexpr u64 kAlignment = 64;

  Allocation(std::shared_ptr<const Device> device, u64 address) : device_(std::move(device)), address_(address) {}
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;
  virtual ~Allocation() = default;

  [[nodiscard]] const Device& device() const { return *device_; }
  [[nodiscard]] u64 address() const { return address_; }  // As kernels see it.

  bool is_read_only = false;
  bool is_fine_grained = false;  // See `Specialisation::BufferFacts`.

 private:
  std::shared_ptr<const Device> device_;
  u64 address_;
};

inline u64 address_of(const Memory& memory) { return memory.allocation->address() + memory.offset; }

// By address, since borrowed buffers may overlap any others.
inline bool overlap(const Memory& a, u64 a_bytes, const Memory& b, u64 b_bytes) {
  return address_of(a) < address_of(b) + b_bytes && address_of(b) < address_of(a) + a_bytes && a_bytes != 0 &&
         b_bytes != 0;
}

// A kernel that one device is ready to run.
class DeviceKernel {
 public:
  DeviceKernel() = default;
  DeviceKernel(const DeviceKernel&) = delete;
  DeviceKernel& operator=(const DeviceKernel&) = delete;
  virtual ~DeviceKernel() = default;

  // Whether a launch of this grid is sure to be over in about the time that it takes to wake another thread.
  [[nodiscard]] virtual bool is_brief(CubeCount /*cube_count*/) const { return false; }

  mutable std::shared_ptr<KernelNotes> notes;  // Set before it is shared, if its client has a `Watcher`.
};

struct Compilation {
  std::shared_ptr<const DeviceKernel> kernel;
  std::string source;  // Empty if the device runs the IR itself.
  std::string_view extension;
  std::string binary;  // For `Device::restore`.
};

// A point in a stream.
class DeviceEvent {
 public:
  DeviceEvent() = default;
  DeviceEvent(const DeviceEvent&) = delete;
  DeviceEvent& operator=(const DeviceEvent&) = delete;
  virtual ~DeviceEvent() = default;

  // Both throw a `DeviceError` if the device has failed.
  virtual void wait() const = 0;
  [[nodiscard]] virtual bool is_done() const = 0;
};

// Work that runs in order, beside that of other streams. Destroying a stream does not cancel it.
class DeviceStream : public Commands {
 public:
  // Both may use the host's bytes until an event that is recorded after them is done. Neither span is empty.
  virtual void write(const Memory& to, std::span<const std::byte> from) = 0;
  virtual void read(const Memory& from, std::span<std::byte> to) = 0;

  [[nodiscard]] virtual std::optional<void*> native() const { return {}; }

  // Whether all work so far is known to have finished, so that a wait can be left out. It may always say no.
  [[nodiscard]] virtual bool is_idle() const { return false; }

  virtual std::shared_ptr<const DeviceEvent> record() = 0;
  virtual void wait_for(std::shared_ptr<const DeviceEvent> event) = 0;  // Of this device.
};

// Where a compiled function takes one parameter.
struct ParameterPlace {
  u32 offset;
  u32 bytes;
};

// Kernels that kiln did not generate.
class DeviceModule {
 public:
  DeviceModule() = default;
  DeviceModule(const DeviceModule&) = delete;
  DeviceModule& operator=(const DeviceModule&) = delete;
  virtual ~DeviceModule() = default;

  [[nodiscard]] virtual std::vector<ParameterPlace> signature(const std::string& name) const = 0;
  [[nodiscard]] virtual std::shared_ptr<const DeviceKernel> kernel(const std::string& name,
                                                                   codegen::ArgumentLayout arguments) const = 0;
};

// What a back end supplies. Any function may be called from several threads at once, and reports failure by an `Error`.
// Copies and launches take effect in the order in which they were called.
class Device : public Commands, public std::enable_shared_from_this<Device> {
 public:
  explicit Device(DeviceProperties properties, CubeCount grid_limit = {UINT32_MAX, UINT32_MAX, UINT32_MAX})
      : properties_(std::move(properties)), grid_limit_(grid_limit) {}

  [[nodiscard]] const DeviceProperties& properties() const { return properties_; }

  // A larger grid is launched in pieces.
  [[nodiscard]] CubeCount grid_limit() const { return grid_limit_; }

  // Whether it returns from its commands before they have run.
  [[nodiscard]] virtual bool is_asynchronous() const { return true; }

  // Kernels are compiled apart for a buffer that is larger than this, as one that `exceeds_cache`.
  [[nodiscard]] virtual u64 most_cached_bytes() const { return UINT64_MAX; }

  // The room for a kernel whose units each have `unit_bytes` of local arrays. Nothing if there is no such limit.
  virtual std::optional<LocalRoom> local_room(u64 /*unit_bytes*/, u64 /*cube_units*/) { return {}; }

  // Some drivers end the process when a kernel faults. Such a device calls `warn` first, on a thread of the driver's,
  // for as long as the result is held.
  virtual std::shared_ptr<void> before_abort(const std::function<void()>& /*warn*/) { return nullptr; }

  // `bytes` may be 0, and is at most `max_buffer_bytes`. Gives nothing if memory is exhausted. `stream` is where the
  // memory is first wanted, or null.
  virtual std::shared_ptr<Allocation> allocate(u64 bytes, bool zeroed, DeviceStream* stream) = 0;
  virtual MemoryPool::Usage memory_usage() = 0;
  virtual void release_memory() = 0;  // After a `sync`.

  // By default, plain host memory. Null if that is exhausted.
  virtual std::shared_ptr<void> allocate_pinned(u64 bytes);

  // By default, each throws an `Error` that says that the device does not share memory by pointers.
  virtual std::shared_ptr<Allocation> borrow(u64 address, u64 bytes, std::shared_ptr<const void> owner);
  [[nodiscard]] virtual void* pointer_to(const AnyBuffer& buffer) const;

  // Lets go of the owners of borrowed memory that had to wait for work. It is called on the user's threads alone.
  virtual void return_loans() {}
  // DLPack's number for the memory that `pointer_to` gives. By default, that of the host's.
  [[nodiscard]] virtual int dlpack_device_type() const { return 1; }

  // Both are done with the host's bytes when they return.
  virtual void write(const Memory& to, std::span<const std::byte> from) = 0;
  virtual void read(const Memory& from, std::span<std::byte> to) = 0;

  // Whether `compile` wants its function from `ir::prepare_for_checking`.
  [[nodiscard]] virtual bool checks() const { return false; }

  // Takes a function from `ir::prepare` whose cube and shared memory are within the properties' limits.
  virtual Compilation compile(const ir::Function& function, const Specialisation& specialisation) = 0;

  // All but kiln itself that decides what `compile` makes of a function. Empty if it gives no binary.
  [[nodiscard]] virtual std::string compiler_identity() const { return ""; }

  // Asked only of what goes to the disk, since some drivers take long over it.
  [[nodiscard]] virtual std::string binary_of(Compilation& compilation) const { return std::move(compilation.binary); }

  // Takes the binary that this build of kiln gave, for a device with the same compiler identity.
  virtual std::shared_ptr<const DeviceKernel> restore(std::string_view binary);

  // There is at least one command. By default, a plain list.
  virtual std::shared_ptr<const DeviceGraph> create_graph(std::vector<Command> commands);

  virtual void sync() = 0;

  // How long the device takes over what `work` enqueues. By default, by the host's clock.
  virtual Seconds time(const std::function<void()>& work);

  // The device's own work is ordered with that of every stream. Null, the default, leaves streams to a `ThreadStream`.
  virtual std::shared_ptr<DeviceStream> create_stream() { return nullptr; }
  virtual std::shared_ptr<DeviceStream> borrow_stream(void* handle);

  // By default, each throws an `Error` that says that the device takes no such code.
  virtual std::shared_ptr<const DeviceKernel> load(const codegen::CpuObject& object);
  virtual std::shared_ptr<const DeviceKernel> load(const codegen::GpuImage& image);
  virtual std::shared_ptr<const DeviceModule> load_source(const std::string& source,
                                                          const std::vector<std::string>& options);
  virtual std::shared_ptr<const DeviceModule> load_binary(std::string_view image);

 private:
  DeviceProperties properties_;
  CubeCount grid_limit_;
};

// What a kind of device finds on this machine.
struct Inventory {
  u32 devices = 1;
  bool is_good_default = false;  // The first of them is the CPU, or is likely to outrun it.
};

// What each folder of runtime/devices/ supplies, in a `std::span` that is named `kDeviceKinds`.
struct DeviceKind {
  std::string_view name;  // What `Client::open` takes.
  std::shared_ptr<Device> (*open)(u32 index, const ClientOptions& options);
  // Starts the driver, and throws an `Error` that says why if there is no device. Null for one that needs no driver.
  Inventory (*count)() = nullptr;
  // Gives the properties that `open` would, but takes nothing of a GPU, which may be busy with another program's work.
  // Null where opening the device costs nothing.
  DeviceProperties (*describe)(u32 index, const ClientOptions& options) = nullptr;
  // Whether `Client::open()` may take it when no device is named.
  bool may_be_default = true;
};

}  // namespace kiln::runtime
