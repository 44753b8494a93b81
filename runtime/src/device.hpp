#pragma once

#include <kiln/codegen/cpu_compiler.hpp>
#include <kiln/codegen/gpu_compilers.hpp>
#include <kiln/runtime/devices.hpp>
#include <kiln/runtime/request.hpp>

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace kiln::runtime {

class Device;

// A block of a device's memory. It keeps its device alive, so clients and buffers may be destroyed in any order.
class Allocation {
 public:
  // Every device starts its allocations at a multiple of this many bytes.
  static constexpr u64 kAlignment = 64;

  explicit Allocation(std::shared_ptr<const Device> device) : device_(std::move(device)) {}
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;
  virtual ~Allocation() = default;

  [[nodiscard]] const Device& device() const { return *device_; }

 private:
  std::shared_ptr<const Device> device_;
};

// A kernel that one device is ready to run.
class DeviceKernel {
 public:
  DeviceKernel() = default;
  DeviceKernel(const DeviceKernel&) = delete;
  DeviceKernel& operator=(const DeviceKernel&) = delete;
  virtual ~DeviceKernel() = default;
};

struct Compilation {
  std::shared_ptr<const DeviceKernel> kernel;
  std::string source;  // Empty if the device runs the IR itself.
  std::string_view extension;
};

// A launch that has passed every check. The spans last only for the call that takes it: a device that runs the kernel
// later copies them, and with them the handles that keep the buffers alive.
struct Dispatch {
  CubeCount cube_count;  // No axis is 0, and the grid has fewer than 2^63 units.
  std::span<const Slot> slots;
  std::span<const Memory> buffers;
  CubeDim cube_dim{};  // These two are for a kernel from a `DeviceModule`. One of kiln's own knows them.
  u32 shared_bytes = 0;
};

// A point in a stream.
class DeviceEvent {
 public:
  DeviceEvent() = default;
  DeviceEvent(const DeviceEvent&) = delete;
  DeviceEvent& operator=(const DeviceEvent&) = delete;
  virtual ~DeviceEvent() = default;

  // Both throw an `Error` if the work before it has failed.
  virtual void wait() const = 0;
  [[nodiscard]] virtual bool is_done() const = 0;
};

// Work that runs in order, beside that of other streams. Destroying a stream does not cancel it.
class DeviceStream {
 public:
  DeviceStream() = default;
  DeviceStream(const DeviceStream&) = delete;
  DeviceStream& operator=(const DeviceStream&) = delete;
  virtual ~DeviceStream() = default;

  virtual void launch(const std::shared_ptr<const DeviceKernel>& kernel, const Dispatch& dispatch) = 0;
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
class Device : public std::enable_shared_from_this<Device> {
 public:
  explicit Device(DeviceProperties properties, CubeCount grid_limit = {UINT32_MAX, UINT32_MAX, UINT32_MAX})
      : properties_(std::move(properties)), grid_limit_(grid_limit) {}
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  virtual ~Device() = default;

  [[nodiscard]] const DeviceProperties& properties() const { return properties_; }

  // A larger grid is launched in pieces.
  [[nodiscard]] CubeCount grid_limit() const { return grid_limit_; }

  // `bytes` may be 0, and is at most `max_buffer_bytes`. Gives nothing if memory is exhausted.
  virtual std::shared_ptr<Allocation> allocate(u64 bytes, bool zeroed) = 0;

  // Both are done with the host's bytes when they return.
  virtual void write(const Memory& to, std::span<const std::byte> from) = 0;
  virtual void read(const Memory& from, std::span<std::byte> to) = 0;

  // Whether `compile` wants its function from `ir::prepare_for_checking`.
  [[nodiscard]] virtual bool checks() const { return false; }

  // Takes a function from `ir::prepare` whose cube and shared memory are within the properties' limits.
  virtual Compilation compile(const ir::Function& function, const Specialisation& specialisation) = 0;

  // May return before the kernel has run. Does not use the heap.
  virtual void launch(const std::shared_ptr<const DeviceKernel>& kernel, const Dispatch& dispatch) = 0;

  virtual void sync() = 0;

  // How long the device takes over what `work` enqueues. By default, by the host's clock.
  virtual Seconds time(const std::function<void()>& work);

  // The device's own work is ordered with that of every stream. Null, the default, leaves streams to a `ThreadStream`.
  virtual std::shared_ptr<DeviceStream> create_stream() { return nullptr; }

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

// What a back end finds on this machine.
struct Census {
  u32 devices = 1;
  bool outruns_cpu = false;  // The first of them does.
};

}  // namespace kiln::runtime
