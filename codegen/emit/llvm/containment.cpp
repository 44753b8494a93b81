#include "codegen/emit/llvm/containment.hpp"

#include <dlfcn.h>
#include <llvm/Support/ErrorHandling.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <new>

extern "C" void* __dso_handle;  // NOLINT(*-identifier-naming, *-avoid-non-const-global-variables)

namespace kiln::codegen {
namespace {

using Register = int (*)(void (*)(void*), void*, void*);

// NOLINTBEGIN(*-avoid-non-const-global-variables)
constinit thread_local unsigned scopes = 0;
constinit std::atomic<bool> are_statics_destroyed = false;
// NOLINTEND(*-avoid-non-const-global-variables)

// Outside kiln's calls, both handlers do what LLVM does when it has none. LLVM ends the process if this one returns.
void on_fatal_error(void* /*unused*/, const char* reason, bool /*wants_crash_report*/) {
  if (scopes != 0) throw LlvmFatalError(reason);
  std::fprintf(stderr, "LLVM ERROR: %s\n", reason);
}

void on_failed_allocation(void* /*unused*/, const char* reason, bool /*wants_crash_report*/) {
  if (scopes != 0) throw std::bad_alloc();
  std::fprintf(stderr, "LLVM ERROR: out of memory\n%s\n", reason);
  std::abort();
}

// LLVM has one handler of each kind, and no way to ask for it. Installing kiln's before the program's own code runs
// lets a program that wants its own replace them.
[[gnu::constructor(101)]] void start() {
  llvm::install_fatal_error_handler(on_fatal_error);
  llvm::install_bad_alloc_error_handler(on_failed_allocation);
}

}  // namespace

LlvmScope::LlvmScope() {
  if (are_statics_destroyed)
    throw Error("cannot compile or load a kernel: the program is exiting, and LLVM has shut down");
  ++scopes;
}

LlvmScope::~LlvmScope() { --scopes; }

// If LLVM's registrations reach the function below, so does this one, and it is dropped like them.
void LlvmScope::watch_statics() {
  [[maybe_unused]] static const int once = reinterpret_cast<Register>(dlsym(RTLD_DEFAULT, "__cxa_atexit"))(
      [](void* /*unused*/) { are_statics_destroyed = true; }, nullptr, static_cast<void*>(&__dso_handle));
}

}  // namespace kiln::codegen

// LLVM creates some private tables during its first compile, so `exit` would destroy them before any older static of
// the program's. That static's destructor might still compile, or wait for a thread that does, as a thread pool's
// would. This stands in front of the C library's function, and drops just the destructors that are registered while
// kiln is calling LLVM. Where kiln is in a library that hides its symbols, LLVM does not see it.
// NOLINTNEXTLINE(*-identifier-naming)
extern "C" [[gnu::weak]] int __cxa_atexit(void (*destroy)(void*), void* object, void* library) noexcept {
  if (kiln::codegen::scopes != 0) return 0;
  static constinit std::atomic<void*> next = nullptr;
  if (next == nullptr) next = dlsym(RTLD_NEXT, "__cxa_atexit");
  return reinterpret_cast<kiln::codegen::Register>(next.load())(destroy, object, library);
}
