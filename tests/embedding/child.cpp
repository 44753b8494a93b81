// The processes that process_test.cpp starts. Each exits with 0 if its results were right.
#include <kiln/kiln.hpp>

#include <sys/resource.h>
#include <unistd.h>

#include <fstream>
#include <map>
#include <optional>
#include <semaphore>
#include <thread>

#include "runtime/cache/disk_cache.hpp"

namespace kiln {
namespace {

constexpr Kernel kAdd{"add", [](Array<u32> data, Comptime<u32> amount) { data[absolute_pos()] += *amount; }};

bool adds_right(const Client& client, u32 kernels) {
  const Buffer<u32> data = client.zeros<u32>(64);
  for (u32 amount = 1; amount <= kernels; ++amount) kAdd.launch(client, {1}, {64}, data, amount);
  return client.download(data) == std::vector<u32>(64, kernels * (kernels + 1) / 2);
}

struct Pending {
  Pending() {
    for (int round = 0; round < 200; ++round) kAdd.launch(stream, {256}, {64}, data, 1);
  }

  Stream stream{Client::open()};
  Buffer<u32> data = stream.zeros<u32>(1 << 14);
};

// It is made before any driver starts, and so destroyed after them all.
std::optional<Pending> oldest;  // NOLINT(*-avoid-non-const-global-variables)

int leave_work_pending() {
  oldest.emplace();
  static const Pending youngest;
  const Pending never_destroyed;
  std::exit(0);  // NOLINT(concurrency-mt-unsafe)
}

// A driver makes some of its statics only when the work reaches it, so their destructors are the first that `exit`
// runs.
int exit_through_a_late_handler() {
  const Pending pending;
  static const Event& end = *new Event(pending.stream.record());
  std::atexit([] {
    if (!end.is_done()) _exit(1);
  });
  std::exit(0);  // NOLINT(concurrency-mt-unsafe)
}

int exit_through_a_late_handler_on_a_thread() {
  std::thread(exit_through_a_late_handler).join();
  return 1;
}

// It keeps a thread within the compiler or the driver nearly all the time.
void work_for_ever(bool precompiles, std::binary_semaphore& started) {
  for (u32 amount = 1;; ++amount) {
    const Client client = Client::open();
    const Buffer<u32> data = client.zeros<u32>(64);
    const auto launch = [&](const Client& on) { kAdd.launch(on, {1}, {64}, data, amount); };
    precompiles ? client.precompile(launch) : launch(client);
    client.sync();
    if (amount == 1) started.release();
  }
}

// A static that is older than the compiler's and the driver's. Its destructor gives a thread that is still running time
// to use those after their end.
struct Slow {
  ~Slow() {
    if (is_on) usleep(100'000);
  }
  bool is_on = false;
} slow;  // NOLINT(*-avoid-non-const-global-variables)

int exit_beside_busy_threads(bool from_another_thread) {
  slow.is_on = true;
  for (const bool precompiles : {false, true}) {
    std::binary_semaphore& started = *new std::binary_semaphore(0);
    std::thread(work_for_ever, precompiles, std::ref(started)).detach();
    started.acquire();
  }
  if (from_another_thread) std::thread([] { std::exit(0); }).join();  // NOLINT(concurrency-mt-unsafe)
  return 0;
}

// Its destructor waits for a thread that is compiling, and then compiles too.
struct Joiner {
  ~Joiner() {
    if (!thread.joinable()) return;
    thread = {};
    if (!adds_right(Client::open(), 2)) _exit(1);
  }
  std::jthread thread;
} joiner;  // NOLINT(*-avoid-non-const-global-variables)

int join_at_exit() {
  if (!adds_right(Client::open(), 1)) return 1;
  joiner.thread = std::jthread([](const std::stop_token& stop) {
    do {
      if (!adds_right(Client::open(), 2)) _exit(1);
    } while (!stop.stop_requested());
  });
  return 0;
}

// Leaves the process only so much more address space.
void limit_memory(rlim_t bytes) {
  rlim_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  const rlimit limit{bytes == RLIM_INFINITY ? bytes : (pages * sysconf(_SC_PAGESIZE)) + bytes, RLIM_INFINITY};
  setrlimit(RLIMIT_AS, &limit);
}

// Each step must work or throw an `Error`, and work once there is memory again.
int run_out_of_memory() {
  const Client client = Client::open();
  const Buffer<u32> data = client.zeros<u32>(1 << 20);
  const Kernel fir{"fir", [](Array<u32> x, Comptime<u32> taps) {
                     Var<u32> sum = 0;
                     for (u32 tap = 0; tap < *taps; ++tap) sum += x[unit_pos() + tap + 64] * tap;
                     x[unit_pos()] = sum + *taps;
                   }};
  u32 taps = 100;
  u32 refusals = 0;
  for (const rlim_t mebibytes : {0, 1, 2, 4, 6, 9, 12, 16, 24, 0, 4}) {
    const DynamicKernel kernel = DynamicKernel::parse(fir.kir({64}, data, ++taps));
    const auto launch = [&](const Client& on) { kernel.launch(on, {1}, {data}); };
    const std::vector<std::function<void()>> steps{
        [&] { client.precompile(launch); }, [&] { launch(client); }, [&] { launch(Stream(client)); },
        [&] { (void)client.download(data); }, [&] { (void)client.zeros<u8>(16 << 20); }};
    limit_memory(mebibytes << 20);
    for (const auto& step : steps) {
      try {
        step();
      } catch (const Error&) {
        ++refusals;
      }
    }
    limit_memory(RLIM_INFINITY);
    launch(client);
    if (client.download(data.slice(0, 1))[0] != taps) return 1;
  }
  return refusals > 0 ? 0 : 2;
}

int store_for_ever() {
  const runtime::DiskCache cache;
  for (u8 letter = 0;; ++letter) {
    cache.store(runtime::DiskCache::Kind::kernel, "key", std::string(4 << 20, static_cast<char>(letter)));
    if (letter == 0) close(STDOUT_FILENO);
  }
}

}  // namespace
}  // namespace kiln

int main(int /*count*/, char** arguments) {
  using namespace kiln;  // NOLINT(*-using-namespace)
  const std::map<std::string, int (*)()> jobs{{"add", [] { return adds_right(Client::open(), 3) ? 0 : 1; }},
                                              {"exit", leave_work_pending},
                                              {"late", exit_through_a_late_handler},
                                              {"late elsewhere", exit_through_a_late_handler_on_a_thread},
                                              {"busy", [] { return exit_beside_busy_threads(false); }},
                                              {"busy elsewhere", [] { return exit_beside_busy_threads(true); }},
                                              {"join", join_at_exit},
                                              {"memory", run_out_of_memory},
                                              {"store", store_for_ever}};
  return jobs.at(arguments[1])();
}
