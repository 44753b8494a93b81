#pragma once

#include <cstdint>

namespace kiln::support {

// `exit` destroys the static variables of LLVM and of the drivers while other threads still run. So each call into
// such a library holds one of these. `exit` first waits until no other thread has one, and a thread that wants one
// after that sleeps until the process has ended.
//
// A static destructor may wait for that very thread, as by joining it. So if the exiting thread makes no progress for
// two seconds, the sleepers go on, and `exit` waits for them again after that destructor.
//
// Take the guard before any lock, and do not hold it while the user's code runs. Guards may be nested.
class ExitGuard {
 public:
  // Loading a library or compiling creates static variables, whose destructors `exit` must not reach before it waits.
  enum class Statics : std::uint8_t { unchanged, created };

  explicit ExitGuard(Statics statics = Statics::unchanged) noexcept;
  ExitGuard(const ExitGuard&) = delete;
  ExitGuard& operator=(const ExitGuard&) = delete;
  ~ExitGuard();

  // `exit` calls this function once no other thread has a guard. It may do so several times.
  static void set_finisher(void (*finish)());

  // For a thread that the finisher waits for, and which therefore must never sleep here.
  static void exempt_this_thread();
};

}  // namespace kiln::support
