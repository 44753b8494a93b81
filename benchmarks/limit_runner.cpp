// Times what no way of running a workload can avoid on this processor: with --device=memory, one pass in order over its
// buffers; with --device=arithmetic, its multiplications at the peak rate.

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <stdexcept>
#include <type_traits>

#include "benchmarks/runner.hpp"

namespace kiln::benchmarks {
namespace {

#if defined(__AVX512F__)
constexpr std::size_t kVectorBytes = 64;
#elif defined(__AVX__)
constexpr std::size_t kVectorBytes = 32;
#else
constexpr std::size_t kVectorBytes = 16;
#endif
using Vector = float __attribute__((vector_size(kVectorBytes)));

class LimitJob : public Job {
 public:
  void wait() override {}
  [[nodiscard]] bool has_results() const override { return false; }
  void read(std::size_t /*index*/, Argument& /*contents*/) override {
    throw std::logic_error("a limit has no results");
  }
};

class Stream {
 public:
  // The offset keeps streams that move in step out of each other's cache sets.
  Stream(std::size_t bytes, std::size_t offset, bool is_written)
      : size_(bytes / kVectorBytes), is_written_(is_written) {
    constexpr std::size_t kHugePage = std::size_t{2} << 20;
    const std::size_t room = (((bytes + (offset * kVectorBytes)) / kHugePage) + 1) * kHugePage;
    block_.reset(static_cast<Vector*>(std::aligned_alloc(kHugePage, room)));
    if (!block_) throw std::bad_alloc();
    madvise(block_.get(), room, MADV_HUGEPAGE);
    start_ = block_.get() + offset;
    std::fill_n(block_.get(), room / kVectorBytes, Vector{} + 1);
  }

  [[nodiscard]] std::size_t size() const { return size_; }

  void pass(std::size_t slice, std::size_t slices) const {
    const std::size_t length = size_ / slices;
    volatile Vector* data = start_ + (slice * length);
    if (is_written_) {
      for (std::size_t index = 0; index < length; ++index) data[index] = Vector{} + 2;
    } else {
      for (std::size_t index = 0; index < length; ++index) [[maybe_unused]]
        const Vector seen = data[index];
    }
  }

 private:
  struct Free {
    void operator()(Vector* block) const { std::free(block); }  // NOLINT(*-no-malloc)
  };

  std::unique_ptr<Vector, Free> block_;
  Vector* start_ = nullptr;
  std::size_t size_;
  bool is_written_;
};

class MemoryJob final : public LimitJob {
 public:
  explicit MemoryJob(const Problem& problem) {
    constexpr std::size_t kStagger = 4416 / kVectorBytes;
    constexpr std::size_t kSlice = 1024 / kVectorBytes;
    for (std::size_t index = 0; index < problem.arguments.size(); ++index) {
      const auto add = [&]<class T>(const T& argument) {
        if constexpr (!std::is_arithmetic_v<T>) {
          streams_.emplace_back(argument.size() * sizeof argument[0], index * kStagger, index < problem.outputs);
          slices_ = std::max(slices_, streams_.back().size() / kSlice);
        }
      };
      std::visit(add, problem.arguments[index]);
    }
  }

  void launch() override {
#pragma omp parallel for schedule(static)
    for (std::size_t slice = 0; slice < slices_; ++slice) {
      for (const Stream& stream : streams_) stream.pass(slice, slices_);
    }
  }

 private:
  std::vector<Stream> streams_;
  std::size_t slices_ = 1;
};

class ArithmeticJob final : public LimitJob {
 public:
  explicit ArithmeticJob(const Problem& problem) {
    constexpr std::size_t kPerBlock = kRounds * kChains * kVectorBytes / sizeof(float);
    if (problem.multiplications) blocks_ = static_cast<std::size_t>(problem.multiplications()) / kPerBlock;
  }

  void launch() override {
    if (blocks_ == 0) return;
#pragma omp parallel for schedule(static)
    for (std::size_t block = 0; block < blocks_; ++block) run_block(std::make_index_sequence<kChains>{});
  }

 private:
  static constexpr std::size_t kChains = 12;  // Enough to hide the latency, and few enough for the registers.
  static constexpr std::size_t kRounds = 1024;

  template <std::size_t... kChain>
  static void run_block(std::index_sequence<kChain...> /*chains*/) {
    volatile float unknown = 0.5F;
    const Vector factor = Vector{} + unknown;
    const auto rounds = [&](auto... sums) {
      for (std::size_t round = 0; round < kRounds; ++round) ((sums = (sums * factor) + factor), ...);
      return (sums + ...);
    };
    [[maybe_unused]] const volatile Vector total = rounds(factor + static_cast<float>(kChain)...);
  }

  std::size_t blocks_ = 0;
};

class LimitRunner final : public Runner {
 public:
  explicit LimitRunner(bool of_memory) : of_memory_(of_memory) {}

  [[nodiscard]] std::string description() const override { return of_memory_ ? "memory" : "arithmetic"; }
  [[nodiscard]] bool has(const std::string& workload) const override {
    return !workload.starts_with("compile/") && !workload.starts_with("launch/");
  }

  std::unique_ptr<Job> upload(const Problem& problem) override {
    if (of_memory_) return std::make_unique<MemoryJob>(problem);
    return std::make_unique<ArithmeticJob>(problem);
  }

 private:
  bool of_memory_;
};

}  // namespace

std::unique_ptr<Runner> open_runner(const Settings& settings) {
  if (settings.device != "memory" && settings.device != "arithmetic")
    throw std::runtime_error("give --device=memory or --device=arithmetic");
  return std::make_unique<LimitRunner>(settings.device == "memory");
}

}  // namespace kiln::benchmarks
