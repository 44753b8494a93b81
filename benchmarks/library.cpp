// Sets the library beside its peers, in turns and on the same inputs, and prints a table. A wrong result ends the run.

#include <kiln/library.hpp>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <numeric>
#include <random>
#include <thread>

#include "benchmarks/library_peers.hpp"

namespace kiln::benchmarks {
namespace {

struct Settings {
  std::string device = "cpu";
  std::vector<std::string> filters;
  int rounds = 9;
  bool is_small = false;
  bool only_lists = false;
};

template <class T>
std::vector<T> random_values(u64 size, u64 seed) {
  std::mt19937 engine(seed);
  std::vector<T> values(size);
  for (T& value : values) {
    if constexpr (std::is_integral_v<T>) {
      value = static_cast<T>(engine());
    } else {
      value = std::uniform_real_distribution<f32>(0, 1)(engine);
    }
  }
  return values;
}

void require(bool holds, std::string_view name) {
  if (!holds) throw std::runtime_error(fmt::format("{} gave a wrong result", name));
}

f64 median(std::vector<f64> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

class Bench {
 public:
  Bench(const Settings& settings, const LibraryPeers& peers)
      : settings_(settings), peers_(peers), client_(Client::open(settings.device)) {}

  void run() {
    if (!settings_.only_lists) {
      fmt::print("{}\n\n| Job | kiln | Peer | Its time | Ratio | Scratch |\n|---|--:|---|--:|--:|--:|\n",
                 client_.properties().description);
    }
    const u64 size = settings_.is_small ? 1 << 16 : 1 << 24;
    const bool is_gpu = settings_.device != "cpu";
    sum(size);
    scan(size);
    sort(size);
    const int scale = is_gpu ? 4 : 1;
    for (const auto [m, n, k] : {std::array{1024, 1024, 1024}, {1021, 1031, 1033}, {509, 1999, 757}, {251, 257, 263}}) {
      const auto sized = [&](int side) { return settings_.is_small ? side / 8 : side * scale; };
      matmul<f32>(sized(m), sized(n), sized(k));
      if (is_gpu) matmul<f16>(sized(m), sized(n), sized(k));
    }
  }

 private:
  using Work = std::function<void()>;

  // Says whether the job is to run. If so, it gets a fresh client, whose peak then shows what this one job takes.
  [[nodiscard]] bool begin_job(std::string_view name) {
    const auto matches = [&](std::string_view filter) { return name.find(filter) != std::string::npos; };
    if (!settings_.filters.empty() && std::ranges::none_of(settings_.filters, matches)) return false;
    if (settings_.only_lists) {
      fmt::print("{}\n", name);
      return false;
    }
    client_ = Client::open(settings_.device);
    return true;
  }

  // The median of the runs that fit in a short time. `prepare` comes before each, off the clock.
  [[nodiscard]] f64 sample(const Work& work, const Work& prepare) const {
    if (!settings_.is_small) std::this_thread::sleep_for(std::chrono::milliseconds(200));  // Pools stop spinning.
    // A peer may not use kiln's device at all, so both are timed by the host's clock, which is the interpreter's.
    const auto and_wait = [this](const Work& part) { return [&] { part(), client_.sync(); }; };
    const MeasureOptions options{.warm_up = {},
                                 .duration = Seconds(settings_.is_small ? 0 : 0.2),
                                 .least_samples = 1,
                                 .prepare = and_wait(prepare)};
    return measure(Client::open("interp"), and_wait(work), options).median.count();
  }

  // Each runs once first, and `check` follows.
  void compare(
      std::string_view name, u64 input_bytes, const Work& own, const Peer& peer, const Work& check,
      const Work& prepare = [] {}) const {
    const u64 used = client_.statistics().used_bytes;
    for (const Work* work : {&own, &peer.run}) {
      prepare();
      (*work)();
      if (work == &own || peer.has_results) check();
    }
    const auto scratch = static_cast<f64>(client_.statistics().peak_bytes - used);
    std::vector<f64> own_times;
    std::vector<f64> peer_times;
    for (int round = 0; round < settings_.rounds; ++round) {
      own_times.push_back(sample(own, prepare));
      peer_times.push_back(sample(peer.run, prepare));
    }
    fmt::print("| {} | {:.3f} ms | {} | {:.3f} ms | {:.2f} | {:.1f}% |\n", name, 1e3 * median(own_times), peer.name,
               1e3 * median(peer_times), median(peer_times) / median(own_times),
               100 * scratch / static_cast<f64>(input_bytes));
    std::fflush(stdout);  // The row must not be lost if a later job crashes or hangs.
  }

  void sum(u64 size) {
    const std::string name = fmt::format("sum of {} f32", size);
    if (!begin_job(name)) return;
    const std::vector<f32> values = random_values<f32>(size, 1);
    const f64 expected = std::accumulate(values.begin(), values.end(), 0.0);
    const TensorHandle<f32> in{client_.upload(values), {size}};
    const TensorHandle<f32> out{client_.empty<f32>(1), {}};
    compare(
        name, size * sizeof(f32), [&] { library::sum(client_, in, 0, out); },
        peers_.sum(in.buffer.data(), out.buffer.data(), size),
        [&] { require(std::abs(client_.download(out.buffer)[0] - expected) < 1e-5 * expected, "sum"); });
  }

  void scan(u64 size) {
    const std::string name = fmt::format("scan of {} u32", size);
    if (!begin_job(name)) return;
    std::vector<u32> values = random_values<u32>(size, 1);
    const Buffer<u32> in = client_.upload(values);
    const Buffer<u32> out = client_.empty<u32>(size);
    std::inclusive_scan(values.begin(), values.end(), values.begin());
    compare(
        name, size * sizeof(u32), [&] { library::inclusive_scan(client_, in, out); },
        peers_.scan(in.data(), out.data(), size), [&] { require(client_.download(out) == values, "scan"); });
  }

  void sort(u64 size) {
    const std::string name = fmt::format("sort of {} u32", size);
    if (!begin_job(name)) return;
    std::vector<u32> values = random_values<u32>(size, 1);
    const Buffer<u32> unsorted = client_.upload(values);
    const Buffer<u32> keys = client_.empty<u32>(size);
    std::ranges::sort(values);
    compare(
        name, size * sizeof(u32), [&] { library::sort(client_, keys); }, peers_.sort(keys.data(), size),
        [&] { require(client_.download(keys) == values, "sort"); }, [&] { client_.copy(unsorted, keys); });
  }

  template <class T>
  void matmul(int m, int n, int k) {
    constexpr bool kIsHalf = std::is_same_v<T, f16>;
    const std::string name = fmt::format("matmul of {} × {} × {} {}", m, n, k, kIsHalf ? "f16" : "f32");
    if (!begin_job(name)) return;
    const std::vector<T> left = random_values<T>(m * k, 1);
    const std::vector<T> right = random_values<T>(k * n, 2);
    const TensorHandle<T> a{client_.upload(left), {m, k}};
    const TensorHandle<T> b{client_.upload(right), {k, n}};
    const TensorHandle<T> out{client_.empty<T>(m * n), {m, n}};
    const auto check = [&] {
      constexpr int kPrimeStep = 997;
      const std::vector<T> found = client_.download(out.buffer);
      for (int index = (m * n) - 1; index >= 0; index -= kPrimeStep) {
        f64 expected = 0;
        for (int i = 0; i < k; ++i) expected += f64{left[(index / n * k) + i]} * right[(i * n) + (index % n)];
        require(std::abs(found[index] - expected) < (kIsHalf ? 1e-3 : 1e-5) * expected, name);
      }
    };
    compare(
        name, (left.size() + right.size()) * sizeof(T), [&] { library::matmul(client_, a, b, out); },
        peers_.matmul({a.buffer.data(), b.buffer.data(), out.buffer.data(), m, n, k, kIsHalf}), check);
  }

  Settings settings_;
  LibraryPeers peers_;
  Client client_;
};

}  // namespace
}  // namespace kiln::benchmarks

int main(int argc, char** argv) try {
  using namespace kiln::benchmarks;
  // The CPU's peers are compiled for the processor that built them, so they are not touched unless they are wanted.
  std::map<std::string, LibraryPeers (*)()> peers{{"cpu", cpu_peers}};
#ifdef KILN_HAS_CUDA_PEERS
  peers.emplace("cuda", cuda_peers);
#endif
  Settings settings;
  CLI::App app("Times kiln's library beside its peers. A ratio is the peer's time over kiln's.");
  app.add_option("filters", settings.filters, "Only the jobs whose names have one of these texts");
  app.add_option("--device", settings.device)->check(CLI::IsMember(peers));
  app.add_option("--rounds", settings.rounds)->check(CLI::PositiveNumber);
  app.add_flag("--small", settings.is_small, "Small inputs, to see that it works");
  app.add_flag("--list", settings.only_lists, "Print the jobs' names, and run nothing");
  CLI11_PARSE(app, argc, argv);
  Bench(settings, peers.at(settings.device)()).run();
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
