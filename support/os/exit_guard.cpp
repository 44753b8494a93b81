#include "support/os/exit_guard.hpp"

#include <dlfcn.h>
#include <pthread.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <ctime>
#include <mutex>
#include <thread>
#include <utility>

#include "support/os/c_library.hpp"
#include "support/os/lasting_statics.hpp"

namespace kiln::support {
namespace {

using namespace std::chrono_literals;

constexpr auto kPollInterval = 1ms;
constexpr auto kPatience = 2s;

enum class Phase : std::uint8_t {
  running,
  waiting,    // `exit` is in the handler below.
  destroying  // It has gone on to other handlers and to static destructors.
};

// Nothing here has a destructor.
struct Process {
  std::atomic<Phase> phase{Phase::running};
  std::atomic<std::uint32_t> guarded_threads{0};
  std::atomic<clockid_t> exiting_thread_clock{};
  std::atomic<void (*)()> finish{nullptr};
  bool sees_exit = false;  // The program's calls of `exit` reach the function at the end of this file.
  std::mutex registering;  // `fork` takes it too, since a child would inherit the C library's own lock for ever.
};

struct Thread {
  std::uint32_t guards = 0;
  bool is_exempt = false;
  bool is_watched = false;
  bool has_created_statics = false;
};

// NOLINTBEGIN(*-avoid-non-const-global-variables)
constinit Process process;
constinit thread_local Thread this_thread;
// NOLINTEND(*-avoid-non-const-global-variables)

std::uint32_t own_share() { return this_thread.guards != 0 ? 1 : 0; }

void wait_for_other_threads() {
  this_thread.is_exempt = true;  // Static destructors may use kiln.
  clockid_t clock{};
  pthread_getcpuclockid(pthread_self(), &clock);
  process.exiting_thread_clock = clock;
  process.phase = Phase::waiting;
  while (process.guarded_threads != own_share()) std::this_thread::sleep_for(kPollInterval);
  if (void (*const finish)() = process.finish) finish();
  process.phase = Phase::destroying;
}

// `exit` runs the newest handler first, even one that is registered while it runs.
void make_handler_newest() {
  const std::scoped_lock lock(process.registering);
  at_exit(wait_for_other_threads);
}

// A driver also creates statics on its own threads, at any time. But `exit` destroys the thread-local variables of its
// thread before it runs any handler, so a handler that is registered then is sure to be the first.
void watch_this_thread() {
  struct Watch {
    ~Watch() { make_handler_newest(); }
  };
  // glibc ends the process if it has no memory to note a thread-local destructor.
  void* volatile room = std::malloc(4096);
  if (room == nullptr) return;
  std::free(room);
  this_thread.is_watched = true;
  thread_local const Watch watch;
}

std::chrono::nanoseconds time_run_by_exiting_thread() {
  timespec time{};
  clock_gettime(process.exiting_thread_clock, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

void sleep_while_exiting() {
  std::chrono::nanoseconds run{};
  auto last_progress = std::chrono::steady_clock::now();
  while (process.phase != Phase::running) {
    std::this_thread::sleep_for(20 * kPollInterval);
    const auto now = std::chrono::steady_clock::now();
    const std::chrono::nanoseconds latest = time_run_by_exiting_thread();
    if (latest != run || process.phase == Phase::waiting) last_progress = now;
    run = latest;
    Phase stalled = Phase::destroying;
    if (now - last_progress > kPatience && process.phase.compare_exchange_strong(stalled, Phase::running))
      make_handler_newest();
  }
}

// The child of a `fork` has only the thread that called it.
void forget_other_threads() {
  process.registering.unlock();
  process.guarded_threads = own_share();
  process.phase = Phase::running;
}

const void* library_of(const void* address) {
  Dl_info found{};
  dladdr(address, &found);
  return found.dli_fbase;
}

// A return from `main` calls the C library's own `exit`, so the first thread is always watched.
[[gnu::constructor(101)]] void start() {
  process.sees_exit = library_of(dlsym(RTLD_DEFAULT, "exit")) == library_of(&process);
  pthread_atfork([] { process.registering.lock(); }, [] { process.registering.unlock(); }, forget_other_threads);
  make_handler_newest();
  watch_this_thread();
}

}  // namespace

ExitGuard::ExitGuard(Statics statics) noexcept {
  if (statics == Statics::created) this_thread.has_created_statics = true;
  if (this_thread.guards++ != 0) return;
  if (!process.sees_exit && !this_thread.is_watched) watch_this_thread();
  // This thread counts itself before it reads the phase, and `exit` sets the phase before it reads the count. So at
  // least one of them sees the other.
  ++process.guarded_threads;
  while (process.phase != Phase::running && !this_thread.is_exempt) {
    --process.guarded_threads;
    sleep_while_exiting();
    ++process.guarded_threads;
  }
}

ExitGuard::~ExitGuard() {
  if (--this_thread.guards != 0) return;
  const bool has_created_statics = std::exchange(this_thread.has_created_statics, false);
  // A static destructor may have given a driver work, which must end before that driver's statics do.
  const bool is_in_static_destructor = this_thread.is_exempt && process.phase == Phase::destroying;
  if ((has_created_statics && !process.sees_exit) || is_in_static_destructor) make_handler_newest();
  --process.guarded_threads;
}

void ExitGuard::set_finisher(void (*finish)()) { process.finish = finish; }

void ExitGuard::exempt_this_thread() { this_thread.is_exempt = true; }

}  // namespace kiln::support

// Any thread may call `exit` while a driver is still creating statics on another, so no handler is sure to be the
// newest. This stands in front of the C library's function instead. A program that reaches kiln through a plug-in or
// the C interface does not see it. kiln then watches each thread that uses it, and registers anew after each compile.
extern "C" [[gnu::weak]] void exit(int status) noexcept {
  kiln::support::wait_for_other_threads();
  kiln::support::hidden_c_function<void(int)>("exit")(status);
  __builtin_unreachable();
}
