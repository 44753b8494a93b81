#include "codegen/emit/llvm/containment.hpp"

#include <llvm/Support/ErrorHandling.h>

#include <cstdio>
#include <cstdlib>
#include <new>

namespace kiln::codegen {
namespace {

constinit thread_local unsigned scopes = 0;  // NOLINT(*-avoid-non-const-global-variables)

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

// LLVM has one handler of each kind, and no way to ask for it. With KILN_SHARED_LLVM the program may use the same LLVM,
// so kiln's are installed before the program's own code runs, which can then replace them.
[[gnu::constructor(101)]] void start() {
  llvm::install_fatal_error_handler(on_fatal_error);
  llvm::install_bad_alloc_error_handler(on_failed_allocation);
#ifdef KILN_SHARED_LLVM
  support::LastingStatics::watch();  // LLVM has created most of its statics while it was loaded.
#endif
}

}  // namespace

LlvmScope::LlvmScope() {
  if (support::LastingStatics::were_destroyed())
    throw Error("cannot compile or load a kernel: the program is exiting, and LLVM has shut down");
  ++scopes;
}

LlvmScope::~LlvmScope() { --scopes; }

}  // namespace kiln::codegen
