#include "support/os/lasting_statics.hpp"

#include <atomic>

#include "support/os/c_library.hpp"

// NOLINTBEGIN(*-identifier-naming, *-avoid-non-const-global-variables)
extern "C" void* kiln_dso_handle asm("__dso_handle");

namespace kiln::support {
namespace {

constinit thread_local unsigned lasting_scopes = 0;
constinit std::atomic<bool> are_statics_destroyed = false;

using Registrar = int(void (*)(void*), void*, void*);

int register_with_c_library(void (*destroy)(void*), void* object, void* library) {
  static constinit std::atomic<Registrar*> next = nullptr;
  if (next == nullptr) next = hidden_c_function<Registrar>("__cxa_atexit");
  return next.load()(destroy, object, library);
}

}  // namespace

void at_exit(void (*handler)()) {
  register_with_c_library([](void* erased) { reinterpret_cast<void (*)()>(erased)(); },
                          reinterpret_cast<void*>(handler), static_cast<void*>(&kiln_dso_handle));
}

LastingStatics::LastingStatics() { ++lasting_scopes; }

LastingStatics::~LastingStatics() { --lasting_scopes; }

// This registers as another library would. If that reaches the function below, it is dropped like that library's.
void LastingStatics::watch() {
  reinterpret_cast<Registrar*>(dlsym(RTLD_DEFAULT, "__cxa_atexit"))(
      [](void* /*unused*/) { are_statics_destroyed = true; }, nullptr, nullptr);
}

bool LastingStatics::were_destroyed() { return are_statics_destroyed; }

}  // namespace kiln::support

// A compiler registers each static's destructor with this function, which stands in front of the C library's.
extern "C" [[gnu::weak]] int __cxa_atexit(void (*destroy)(void*), void* object, void* library) noexcept {
  if (library == static_cast<void*>(&kiln_dso_handle) || kiln::support::lasting_scopes != 0) return 0;
  return kiln::support::register_with_c_library(destroy, object, library);
}
// NOLINTEND(*-identifier-naming, *-avoid-non-const-global-variables)
