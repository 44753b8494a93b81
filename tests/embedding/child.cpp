// The processes that process_test.cpp starts. Each exits with 0 if its results were right.
#include <kiln/kiln.hpp>
#include <kiln/runtime/disk_cache.hpp>

#include <unistd.h>

#include <map>
#include <optional>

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
                                              {"store", store_for_ever}};
  return jobs.at(arguments[1])();
}
