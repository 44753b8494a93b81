#include "support/os/sampler.hpp"

#include <kiln/support/error.hpp>

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <memory>
#include <span>
#include <string_view>
#include <system_error>

namespace kiln::support {
namespace {

constexpr std::chrono::milliseconds kSamplePeriod{1};  // The system rounds it up to its tick.
constexpr int kMaxSpells = 4;

// Zeroed objects that a child process shares with its parent.
template <class T>
class SharedWithChild {
 public:
  explicit SharedWithChild(std::size_t count) {
    void* pages = mmap(nullptr, count * sizeof(T), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) throw Error("cannot share memory: " + std::generic_category().message(errno));
    objects = {static_cast<T*>(pages), count};
    std::uninitialized_value_construct(objects.begin(), objects.end());
  }
  SharedWithChild(const SharedWithChild&) = delete;
  SharedWithChild& operator=(const SharedWithChild&) = delete;
  ~SharedWithChild() { munmap(objects.data(), objects.size_bytes()); }

  std::span<T> objects;
};

struct ChildReport {
  std::atomic<std::uint64_t> samples;
  std::atomic<std::uint64_t> rounds;
  std::atomic<bool> has_finished;
  std::array<char, 1024> error;
};

// What the signal handlers work with. Only a child has one.
struct Sampling {
  ChildReport* report;
  std::span<std::atomic<std::uint64_t>> counters;
  std::uint64_t wanted;
  std::vector<CodeRange> ranges{};
  std::atomic<int> spells = 0;
};
Sampling* current_sampling = nullptr;

std::uintptr_t program_counter([[maybe_unused]] const ucontext_t& context) {
#if defined(__x86_64__)
  return context.uc_mcontext.gregs[REG_RIP];
#elif defined(__aarch64__)
  return context.uc_mcontext.pc;
#else
  return 0;
#endif
}

// A processor takes an interrupt once the instruction that it was waiting for has finished, so the program counter is
// just past the instruction that took the time.
void take_sample(int /*signal*/, siginfo_t* /*details*/, void* context) {
  const std::uintptr_t address = program_counter(*static_cast<const ucontext_t*>(context)) - 1;
  const std::vector<CodeRange>& ranges = current_sampling->ranges;
  const auto range = std::ranges::upper_bound(ranges, address, {}, &CodeRange::end);
  if (range == ranges.end() || address < range->start) return;
  ++current_sampling->counters[range->counter];
  ++current_sampling->report->samples;
}

void end_spell(int /*signal*/, siginfo_t* /*details*/, void* /*context*/) {
  Sampling& sampling = *current_sampling;
  if (++sampling.spells < kMaxSpells && sampling.report->samples < sampling.wanted) return;
  sampling.report->has_finished = true;
  _exit(0);
}

void unblock_timer_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGPROF);
  sigaddset(&signals, SIGALRM);
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
}

void start_timer(decltype(ITIMER_PROF) timer, int signal, void (*handler)(int, siginfo_t*, void*),
                 std::chrono::duration<double> period) {
  struct sigaction action = {};
  action.sa_sigaction = handler;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  const auto microseconds = std::max<std::int64_t>(duration_cast<std::chrono::microseconds>(period).count(), 1);
  const timeval interval{microseconds / 1'000'000, microseconds % 1'000'000};
  const itimerval setting{interval, interval};
  if (sigaction(signal, &action, nullptr) != 0 || setitimer(timer, &setting, nullptr) != 0)
    throw Error("cannot start a timer: " + std::generic_category().message(errno));
}

// The child never returns, so it runs none of the parent's destructors and flushes none of its streams.
[[noreturn]] void run_child(Sampling& sampling, std::chrono::duration<double> duration,
                            const std::function<SampledWork()>& prepare) {
  try {
    prctl(PR_SET_DUMPABLE, 0);  // A crash is reported, and should leave no core file.
    unblock_timer_signals();
    SampledWork work = prepare();
    std::ranges::sort(work.ranges, {}, &CodeRange::start);
    sampling.ranges = std::move(work.ranges);
    current_sampling = &sampling;
    start_timer(ITIMER_REAL, SIGALRM, end_spell, duration);
    // This timer counts the time of all threads, and signals the one that is running.
    start_timer(ITIMER_PROF, SIGPROF, take_sample, kSamplePeriod);
    for (;; ++sampling.report->rounds) work.round();
  } catch (const std::exception& error) {
    std::string_view(error.what()).copy(sampling.report->error.data(), sampling.report->error.size() - 1);
  }
  _exit(1);
}

}  // namespace

Samples sample_in_child(std::size_t counters, std::chrono::duration<double> duration, std::uint64_t wanted,
                        const std::function<SampledWork()>& prepare) {
  const SharedWithChild<ChildReport> shared_report(1);
  const SharedWithChild<std::atomic<std::uint64_t>> shared_counters(counters);
  ChildReport& report = shared_report.objects.front();
  const pid_t child = fork();
  if (child < 0) throw Error("cannot start a process: " + std::generic_category().message(errno));
  if (child == 0) {
    Sampling sampling{&report, shared_counters.objects, wanted};
    run_child(sampling, duration, prepare);
  }
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  if (report.error.front() != '\0') throw Error(report.error.data());
  if (!report.has_finished)
    throw Error(WIFSIGNALED(status) ? fmt::format("it crashed ({})", strsignal(WTERMSIG(status))) : "it ended early");
  return {{shared_counters.objects.begin(), shared_counters.objects.end()}, report.rounds};
}

}  // namespace kiln::support
