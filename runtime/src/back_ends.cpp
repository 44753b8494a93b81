#include "back_ends.hpp"

#include <kiln/ir/environment.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>

#include "cpu/cpu_device.hpp"
#include "driver/devices.hpp"
#include "interp/interp_device.hpp"
#include "vulkan/vulkan_device.hpp"

namespace kiln {
namespace runtime {
namespace {

struct BackEnd {
  std::string_view name;
  // Throws an `Error` that says why if there is no device.
  Census (*count)();
  // Must be cheap: listing the devices opens each.
  std::shared_ptr<Device> (*open)(u32 index, const ClientOptions& options);
};

Census just_one() { return {}; }

// GPUs come first.
constexpr std::array kBackEnds{
#ifdef KILN_HAS_CUDA
    BackEnd{"cuda", count_cuda_devices, open_cuda_device},
#else
    BackEnd{"cuda", []() -> Census { throw Error("kiln was built with KILN_CUDA off"); }, nullptr},
#endif
#ifdef KILN_HAS_HIP
    BackEnd{"hip", count_hip_devices, open_hip_device},
#else
    BackEnd{"hip", []() -> Census { throw Error("kiln was built with KILN_HIP off"); }, nullptr},
#endif
#ifdef KILN_HAS_VULKAN
    BackEnd{"vulkan", count_vulkan_devices, open_vulkan_device},
#else
    BackEnd{"vulkan", []() -> Census { throw Error("kiln was built with KILN_VULKAN off"); }, nullptr},
#endif
#ifdef KILN_HAS_CPU
    BackEnd{"cpu", just_one, [](u32, const ClientOptions& options) { return open_cpu_device(options); }},
#else
    BackEnd{"cpu", []() -> Census { throw Error("kiln was built with KILN_CPU off; it needs LLVM 22"); }, nullptr},
#endif
    BackEnd{"interp", just_one, [](u32, const ClientOptions& options) { return open_interp_device(options); }},
    BackEnd{"check", just_one, [](u32, const ClientOptions& options) { return open_check_device(options); }},
};

std::optional<u32> parse_number(std::string_view text) {
  u32 number = 0;
  const auto [stop, status] = std::from_chars(text.data(), text.data() + text.size(), number);
  return status == std::errc{} && stop == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

ClientOptions with_environment(ClientOptions options) {
  if (options.arch.empty()) options.arch = ir::environment("KILN_CPU_ARCH");
  if (options.gpu_compiler.empty()) options.gpu_compiler = ir::environment("KILN_GPU_COMPILER");
  const std::string check_reads = ir::environment("KILN_CHECK_READS");
  options.check_reads |= !check_reads.empty() && check_reads != "0";
  const std::string plane_dim = ir::environment("KILN_PLANE_DIM");
  if (options.plane_dim == 0 && !plane_dim.empty()) {
    const std::optional<u32> number = parse_number(plane_dim);
    if (!number) throw Error(fmt::format("KILN_PLANE_DIM is {:?}, which is not a number", plane_dim));
    options.plane_dim = *number;
  }
  return options;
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
    return back_end.count().outruns_cpu || back_end.name == "cpu" || back_end.name == "interp";
  } catch (const Error&) {
    return false;
  }
}

void list_devices(const BackEnd& back_end, std::vector<DeviceStatus>& list) {
  std::string name(back_end.name);
  try {
    const u32 count = back_end.count().devices;
    for (u32 index = 0; index < count; ++index) {
      if (count > 1) name = fmt::format("{}:{}", back_end.name, index);
      list.push_back({name, back_end.open(index, with_environment({}))->properties(), ""});
    }
  } catch (const Error& error) {
    list.push_back({name, std::nullopt, error.what()});
  }
}

}  // namespace

std::shared_ptr<Device> open_device(std::string_view name, const ClientOptions& options) {
  try {
    const std::size_t colon = name.find(':');
    const BackEnd& back_end = find_back_end(name.substr(0, colon));
    const std::optional<u32> index = colon == std::string_view::npos ? 0 : parse_number(name.substr(colon + 1));
    if (!index) throw Error("what follows the colon must be a device's index");
    const u32 count = back_end.count().devices;
    if (*index >= count) throw Error(fmt::format("the last device of this kind is {}:{}", back_end.name, count - 1));
    return back_end.open(*index, with_environment(options));
  } catch (const Error& error) {
    throw Error(fmt::format("cannot open device {:?}: {}", name, error.what()));
  }
}

std::shared_ptr<Device> open_default_device() {
  const std::string chosen = ir::environment("KILN_DEVICE");
  // The interpreter needs nothing, so it is always present.
  return open_device(chosen.empty() ? std::ranges::find_if(kBackEnds, is_good_default)->name : chosen, {});
}

}  // namespace runtime

std::vector<DeviceStatus> devices() {
  std::vector<DeviceStatus> list;
  for (const runtime::BackEnd& back_end : runtime::kBackEnds) runtime::list_devices(back_end, list);
  return list;
}

}  // namespace kiln
