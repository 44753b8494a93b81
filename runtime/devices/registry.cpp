#include "runtime/devices/registry.hpp"

#include "support/environment.hpp"
#include "support/os/exit_guard.hpp"
#include <kiln/support/isolated.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <optional>

#include "runtime/devices/cpu/cpu_device.hpp"
#include "runtime/devices/common/driver/devices.hpp"
#include "runtime/devices/interp/interp_device.hpp"
#include "runtime/devices/opencl/opencl_device.hpp"
#include "runtime/client/process.hpp"
#include "runtime/client/settings.hpp"
#include "support/os/threads.hpp"
#include "runtime/devices/vulkan/vulkan_device.hpp"
#include "runtime/devices/webgpu/webgpu_device.hpp"
#include "support/os/memory.hpp"
#include <fmt/ranges.h>

namespace kiln {
namespace runtime {
namespace {

struct BackEnd {
  std::string_view name;
  // Throws an `Error` that says why if there is no device.
  Census (*count)();
  std::shared_ptr<Device> (*open)(u32 index, const ClientOptions& options);
  // Gives the properties that `open` would, but takes nothing of a GPU, which may be busy with another program's work.
  // Null where opening the device costs nothing.
  DeviceProperties (*describe)(u32 index, const ClientOptions& options) = nullptr;
};

Census just_one() { return {}; }

// GPUs come first.
constexpr std::array kBackEnds{
#ifdef KILN_HAS_CUDA
    BackEnd{"cuda", count_cuda_devices, open_cuda_device, describe_cuda_device},
#else
    BackEnd{"cuda", []() -> Census { throw Error("kiln was built with KILN_CUDA off"); }, nullptr},
#endif
#ifdef KILN_HAS_HIP
    BackEnd{"hip", count_hip_devices, open_hip_device, describe_hip_device},
#else
    BackEnd{"hip", []() -> Census { throw Error("kiln was built with KILN_HIP off"); }, nullptr},
#endif
#ifdef KILN_HAS_VULKAN
    BackEnd{"vulkan", count_vulkan_devices, open_vulkan_device, describe_vulkan_device},
#else
    BackEnd{"vulkan", []() -> Census { throw Error("kiln was built with KILN_VULKAN off"); }, nullptr},
#endif
#ifdef KILN_HAS_CPU
    BackEnd{"cpu", just_one, [](u32, const ClientOptions& options) { return open_cpu_device(options); }},
#else
    BackEnd{"cpu", []() -> Census { throw Error("kiln was built with KILN_CPU off; it needs LLVM 22"); }, nullptr},
#endif
#ifdef KILN_HAS_OPENCL
    BackEnd{"opencl", count_opencl_devices, open_opencl_device, describe_opencl_device},
#else
    BackEnd{"opencl", []() -> Census { throw Error("kiln was built with KILN_OPENCL off"); }, nullptr},
#endif
    BackEnd{"interp", just_one, [](u32, const ClientOptions& options) { return open_interp_device(options); }},
    BackEnd{"check", just_one, [](u32, const ClientOptions& options) { return open_check_device(options); }},
    // After the interpreter, so that the search for a default never starts it.
    BackEnd{"webgpu", count_webgpu_devices, open_webgpu_device, describe_webgpu_device},
};

// A GPU's driver has threads and mappings that a child does not inherit.
Census take_census(const BackEnd& back_end) {
  static std::array<std::atomic<u32>, kBackEnds.size()> started;  // One more than the fork depth at which it was.
  std::atomic<u32>& own = started[&back_end - kBackEnds.data()];
  if (own != 0 && own != support::fork_depth() + 1)
    throw Error("its driver was started before a fork, and cannot be used in the child; start a new program instead");
  constexpr std::size_t kDriverMemory = std::size_t{384} << 20;  // Most of it is for libraries and threads' stacks.
  if (back_end.count != just_one && own == 0) support::require_memory(kDriverMemory);
  const Census census = back_end.count();
  if (back_end.count != just_one) own = support::fork_depth() + 1;
  return census;
}

const BackEnd& find_back_end(std::string_view name) {
  const auto* found = std::ranges::find(kBackEnds, name, &BackEnd::name);
  if (found != kBackEnds.end()) return *found;
  std::array<std::string_view, kBackEnds.size()> names;
  std::ranges::transform(kBackEnds, names.begin(), &BackEnd::name);
  throw Error(fmt::format("there is no such device; the devices are {}", fmt::join(names, ", ")));
}

bool is_good_default(const BackEnd& back_end) {
  try {
    return take_census(back_end).outruns_cpu || back_end.name == "cpu" || back_end.name == "interp";
  } catch (const Error&) {
    return false;
  }
}

DeviceStatus status_of(const BackEnd& back_end, u32 index, const std::string& name) try {
  const ClientOptions options = with_environment({});
  if (back_end.describe != nullptr) return {name, back_end.describe(index, options), ""};
  return {name, back_end.open(index, options)->properties(), ""};
} catch (const Error& error) {
  return {name, std::nullopt, error.what()};
}

void list_devices(const BackEnd& back_end, std::vector<DeviceStatus>& list) {
  const std::string name(back_end.name);
  try {
    const u32 count = take_census(back_end).devices;
    for (u32 index = 0; index < count; ++index)
      list.push_back(status_of(back_end, index, count > 1 ? fmt::format("{}:{}", name, index) : name));
  } catch (const Error& error) {
    list.push_back({name, std::nullopt, error.what()});
  }
}

// Drivers start their threads while they are opened, and those inherit this thread's signal mask and mode.
template <class Action>
auto starting_drivers(const Action& action) {
  const support::ExitGuard no_exit(support::ExitGuard::Statics::created);
  const support::ForkBarrier no_fork;
  const support::BlockedSignals blocked;
  return support::isolated(0, action);
}

}  // namespace

std::shared_ptr<Device> open_device(std::string_view name, const ClientOptions& options) {
  return starting_drivers([&] {
    try {
      const std::size_t colon = name.find(':');
      const BackEnd& back_end = find_back_end(name.substr(0, colon));
      const std::optional<u32> index = colon == std::string_view::npos ? 0 : support::parse_number(name.substr(colon + 1));
      if (!index) throw Error("what follows the colon must be a device's index");
      const u32 count = take_census(back_end).devices;
      if (*index >= count) throw Error(fmt::format("the last device of this kind is {}:{}", back_end.name, count - 1));
      return back_end.open(*index, with_environment(options));
    } catch (const OutOfMemory& error) {
      throw OutOfMemory(fmt::format("cannot open device {:?}: {}", name, error.what()));
    } catch (const Error& error) {
      throw Error(fmt::format("cannot open device {:?}: {}", name, error.what()));
    }
  });
}

std::shared_ptr<Device> open_default_device() {
  return starting_drivers([] {
    const std::string chosen = support::environment("KILN_DEVICE");
    // The interpreter needs nothing, so it is always present.
    return open_device(chosen.empty() ? std::ranges::find_if(kBackEnds, is_good_default)->name : chosen, {});
  });
}

}  // namespace runtime

std::vector<DeviceStatus> devices() {
  return runtime::starting_drivers([] {
    std::vector<DeviceStatus> list;
    for (const runtime::BackEnd& back_end : runtime::kBackEnds) runtime::list_devices(back_end, list);
    return list;
  });
}

}  // namespace kiln
