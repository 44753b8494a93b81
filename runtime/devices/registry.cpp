#include "runtime/devices/registry.hpp"

#include <kiln/support/isolated.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <deque>
#include <optional>

#include "runtime/client/process.hpp"
#include "runtime/client/settings.hpp"
#include "support/environment.hpp"
#include "support/os/exit_guard.hpp"
#include "support/os/memory.hpp"
#include "support/os/threads.hpp"

namespace kiln {
namespace runtime {

// CMake writes devices.def, with a KILN_BUILT or a KILN_ABSENT for each folder. The default is the first that is fit.
#define KILN_BUILT(folder, name)                         \
  namespace folder {                                     \
  extern const std::span<const DeviceKind> kDeviceKinds; \
  }
#define KILN_ABSENT(name, needs)
#include "devices.def"
#undef KILN_BUILT
#undef KILN_ABSENT

namespace {

struct Registered {
  DeviceKind kind;
  std::string_view needs{};     // Empty unless this build leaves the device out.
  std::atomic<u32> started{0};  // One more than the fork depth at which its driver was started.
};

// It is never destroyed, since a static destructor may open a client.
std::deque<Registered>& registry() {
  static auto& all = *[] {
    auto* list = new std::deque<Registered>;
#define KILN_BUILT(folder, name) \
  for (const DeviceKind& kind : folder::kDeviceKinds) list->emplace_back(kind);
#define KILN_ABSENT(name, needs) list->emplace_back(DeviceKind{name, nullptr}, needs);
#include "devices.def"  // NOLINT(*-duplicate-include)
#undef KILN_BUILT
#undef KILN_ABSENT
    return list;
  }();
  return all;
}

Inventory take_inventory(Registered& entry) {
  if (!entry.needs.empty()) throw Error(fmt::format("kiln was built without it; it needs {}", entry.needs));
  if (entry.kind.count == nullptr) return {.is_good_default = true};
  // A GPU's driver has threads and mappings that a child does not inherit.
  if (entry.started != 0 && entry.started != support::fork_depth() + 1)
    throw Error("its driver was started before a fork, and cannot be used in the child; start a new program instead");
  constexpr std::size_t kDriverMemory = std::size_t{384} << 20;  // Most of it is for libraries and threads' stacks.
  if (entry.started == 0) support::require_memory(kDriverMemory);
  const Inventory found = entry.kind.count();
  entry.started = support::fork_depth() + 1;
  return found;
}

Registered& find_kind(std::string_view name) {
  std::vector<std::string_view> names;
  for (Registered& entry : registry()) {
    if (entry.kind.name == name) return entry;
    names.push_back(entry.kind.name);
  }
  throw Error(fmt::format("there is no such device; the devices are {}", fmt::join(names, ", ")));
}

// The interpreter is hundreds of times slower than the CPU, so it is never taken unasked.
std::string_view choose_default() {
  std::string reasons;
  for (Registered& entry : registry()) {
    if (!entry.kind.may_be_default) continue;
    try {
      if (take_inventory(entry).is_good_default) return entry.kind.name;
      reasons += fmt::format("\n  {}: it has no discrete GPU", entry.kind.name);
    } catch (const Error& error) {
      reasons += fmt::format("\n  {}: {}", entry.kind.name, error.what());
    }
  }
  throw Error(
      fmt::format("no device is fit to be the default. Name one, such as \"interp\", to Client::open or in "
                  "KILN_DEVICE.{}",
                  reasons));
}

DeviceStatus status_of(const DeviceKind& kind, u32 index, const std::string& name) try {
  const ClientOptions options = with_environment({});
  if (kind.describe != nullptr) return {name, kind.describe(index, options), ""};
  return {name, kind.open(index, options)->properties(), ""};
} catch (const Error& error) {
  return {name, std::nullopt, error.what()};
}

void list_devices(Registered& entry, std::vector<DeviceStatus>& list) {
  const std::string name(entry.kind.name);
  try {
    const u32 count = take_inventory(entry).devices;
    for (u32 index = 0; index < count; ++index)
      list.push_back(status_of(entry.kind, index, count > 1 ? fmt::format("{}:{}", name, index) : name));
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
      Registered& entry = find_kind(name.substr(0, colon));
      const std::optional<u32> index =
          colon == std::string_view::npos ? 0 : support::parse_number(name.substr(colon + 1));
      if (!index) throw Error("what follows the colon must be a device's index");
      const u32 count = take_inventory(entry).devices;
      if (*index >= count)
        throw Error(fmt::format("the last device of this kind is {}:{}", entry.kind.name, count - 1));
      return entry.kind.open(*index, with_environment(options));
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
    return open_device(chosen.empty() ? choose_default() : chosen, {});
  });
}

}  // namespace runtime

std::vector<DeviceStatus> devices() {
  return runtime::starting_drivers([] {
    std::vector<DeviceStatus> list;
    for (runtime::Registered& entry : runtime::registry()) runtime::list_devices(entry, list);
    return list;
  });
}

}  // namespace kiln
