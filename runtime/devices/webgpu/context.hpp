#pragma once

#include <kiln/runtime/element_types.hpp>
#include <kiln/targets/wgsl.hpp>

#include <atomic>
#include <mutex>
#include <vector>

#include "runtime/devices/webgpu/api.hpp"

namespace kiln::runtime::webgpu {

struct Adapter {
  Owned<WGPUAdapter> handle;
  std::string description;
  WGPUAdapterType type;
  u32 vendor;
  u32 model;  // The vendor's number for it.
};

// The library, started, and its adapters: discrete GPUs first, and software last.
class Instance : public Api {
 public:
  Instance();  // Throws an `Error` if there is no adapter.

  // Has every later `Instance` share this one's handle. See `KeptInstance`.
  void keep() const;

 private:
  std::shared_ptr<WGPUInstanceImpl> handle_;

 public:
  std::vector<Adapter> adapters;
};

// A device, with all the features and limits that its adapter offers.
class Context : public Instance {
 public:
  explicit Context(u32 index);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();

  // Creates the device. Before this, only the public data members may be used.
  void open();

  // Throws an `OutOfMemory` or a `DeviceError` if a call on this thread has failed since the last check, or the device
  // is lost. wgpu aborts the process where it is asked to submit or wait after either, so those must follow a check.
  void check(std::string_view action) const;

  // It starts as zeros.
  [[nodiscard]] Owned<WGPUBuffer> create_buffer(u64 bytes, WGPUBufferUsage usage) const;

  [[nodiscard]] WGPUDevice device() const { return device_.get(); }
  [[nodiscard]] WGPUQueue queue() const { return queue_.get(); }

  const Adapter& adapter;
  std::string name;  // For errors.
  WGPULimits limits{};
  codegen::Target target;  // For planes of 4.

 private:
  void find_target();
  void lose(WGPUStringView why);

  std::vector<WGPUFeatureName> wanted_;
  std::once_flag loss_;
  std::string why_lost_;
  std::atomic<bool> is_lost_{false};
  Owned<WGPUDevice> device_;
  Owned<WGPUQueue> queue_;
};

}  // namespace kiln::runtime::webgpu
