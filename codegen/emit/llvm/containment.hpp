#pragma once

#include <kiln/support/isolated.hpp>

#include <stdexcept>

#include "support/os/exit_guard.hpp"
#include "support/os/lasting_statics.hpp"

// Keeps LLVM from ending the process, or from being destroyed while it runs.
//
// LLVM is built without exceptions. By default it aborts at a fatal error and at a failed allocation. kiln's handlers
// throw instead, but the exception then runs no destructor in LLVM's frames, so the objects that LLVM was working on
// are left half changed. Whoever owns them must abandon them at any exception that is not an `Error`. To make that
// rare, each step first calls `support::require_memory`, which throws an `Error`.
namespace kiln::codegen {

class LlvmFatalError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// While one lives, LLVM's failures on this thread are kiln's, and not those of a host program that uses LLVM too.
class LlvmScope {
 public:
  LlvmScope();
  LlvmScope(const LlvmScope&) = delete;
  LlvmScope& operator=(const LlvmScope&) = delete;
  ~LlvmScope();

 private:
  // LLVM creates some tables during its first compile, so `exit` would destroy them before any older static of the
  // program's. That static's destructor might still compile, or wait for a thread that does, as a thread pool's would.
  support::LastingStatics statics_;
};

// Calls `action`, which may use LLVM, as `support::isolated` does. LLVM's failures leave it as an `Error`.
template <class Action>
auto using_llvm(std::size_t operations, const Action& action) {
  const support::ExitGuard no_exit(support::ExitGuard::Statics::created);
  return support::isolated(operations, [&] {
    const LlvmScope scope;
    try {
      return action();
    } catch (const LlvmFatalError& error) {
      throw Error(std::string("LLVM has failed: ") + error.what());
    }
  });
}

}  // namespace kiln::codegen
