#include "support/os/lasting_statics.hpp"

#include <atomic>

#include "support/os/c_library.hpp"

// NOLINTBEGIN(*-identifier-naming, *-avoid-non-const-global-variables)
extern "C" void* kiln_dso_handle asm("__dso_handle");
extern "C" int __cxa_atexit(void (*destroy)(void*), void* object, void* library) noexcept;

namespace kiln::support {
namespace {

constinit thread_local unsigned lasting_scopes = 0;
constinit std::atomic<bool> are_statics_destroyed = false;

}  // namespace

LastingStatics::LastingStatics() { ++lasting_scopes; }

LastingStatics::~LastingStatics() { --lasting_scopes; }

// If LLVM's registrations reach the function below, so does this one, and it is dropped like them.
void LastingStatics::watch() {
  [[maybe_unused]] static const int once = __cxa_atexit([](void* /*unused*/) { are_statics_destroyed = true; }, nullptr,
                                                        static_cast<void*>(&kiln_dso_handle));
}

bool LastingStatics::were_destroyed() { return are_statics_destroyed; }

}  // namespace kiln::support

// A compiler registers each static's destructor with this function, which stands in front of the C library's.
extern "C" [[gnu::weak]] int __cxa_atexit(void (*destroy)(void*), void* object, void* library) noexcept {
  if (kiln::support::lasting_scopes != 0) return 0;
  using Function = int(void (*)(void*), void*, void*);
  static constinit std::atomic<Function*> next = nullptr;
  if (next == nullptr) next = kiln::support::hidden_c_function<Function>("__cxa_atexit");
  return next.load()(destroy, object, library);
}
// NOLINTEND(*-identifier-naming, *-avoid-non-const-global-variables)
