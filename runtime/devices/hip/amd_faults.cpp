#include "runtime/devices/hip/amd_faults.hpp"

#include <kiln/support/error.hpp>

#include <list>
#include <mutex>

namespace kiln::runtime::driver {
namespace {

// As in hsa_ext_amd.h, which kiln needs nothing else of.
using Handler = int(const void* event, void* data);
using RegisterHandler = int(Handler* handler, void* data);
constexpr int kUnhandled = 0x1000;  // HSA_STATUS_ERROR

struct Listeners {
  std::mutex mutex;
  std::list<std::function<void()>> all;
};

int warn_all(const void* /*event*/, void* data) noexcept {
  auto& listeners = *static_cast<Listeners*>(data);
  try {
    const std::scoped_lock lock(listeners.mutex);
    for (const std::function<void()>& warn : listeners.all) warn();
  } catch (const std::exception&) {  // NOLINT(*-empty-catch): the process is about to end.
  }
  return kUnhandled;
}

// They are never destroyed, since a handler cannot be removed.
Listeners& register_listeners(const support::SharedLibrary& hip) {
  auto* const listeners = new Listeners;
  try {
    // The search goes on to the libraries that HIP's own needs.
    hip.find<RegisterHandler>("hsa_amd_register_system_event_handler")(warn_all, listeners);
  } catch (const Error&) {  // NOLINT(*-empty-catch): this HIP is not built on the HSA runtime.
  }
  return *listeners;
}

}  // namespace

std::shared_ptr<void> on_amd_fault(const support::SharedLibrary& hip, const std::function<void()>& warn) {
  static Listeners& listeners = register_listeners(hip);
  std::unique_lock lock(listeners.mutex);
  const auto own = listeners.all.insert(listeners.all.end(), warn);
  lock.unlock();
  return {&*own, [own](void* /*warn*/) {
            const std::scoped_lock removing(listeners.mutex);
            listeners.all.erase(own);
          }};
}

}  // namespace kiln::runtime::driver
