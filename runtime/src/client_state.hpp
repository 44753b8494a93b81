#pragma once

#include <memory>
#include <string_view>
#include <utility>

#include "device.hpp"
#include "kernel_cache.hpp"
#include "thread_stream.hpp"

namespace kiln::runtime {

// What the copies of a `Client` share.
struct ClientState {
  explicit ClientState(std::shared_ptr<Device> opened, std::function<void(std::string_view)> printer = {})
      : device(std::move(opened)), print(std::move(printer)) {}

  [[nodiscard]] bool owns(const Allocation& allocation) const { return &allocation.device() == device.get(); }

  // The device, for work that is to follow what every stream has been given.
  Device& after_streams() {
    thread_streams.join();
    return *device;
  }

  std::shared_ptr<Device> device;
  std::function<void(std::string_view)> print;
  ThreadStreams thread_streams;
  KernelCache cache;
};

inline constexpr std::string_view kForeignBuffer =
    "the buffer belongs to another client; download it there and upload it here";
inline constexpr std::string_view kNullBuffer = "the buffer has no memory: it was default-constructed or moved from";

}  // namespace kiln::runtime
