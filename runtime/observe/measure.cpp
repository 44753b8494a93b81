#include <kiln/runtime/measure.hpp>

#include <algorithm>
#include <cmath>

#include "runtime/client/destination.hpp"
#include "runtime/observe/eviction.hpp"

namespace kiln {
namespace runtime {
namespace {

// Calls are batched until a sample is this long, because a GPU's events and the wake-up after a wait take microseconds.
constexpr Seconds kLeastSample{1e-3};
constexpr u32 kMaxBatch = 1 << 16;

Seconds quantile(const std::vector<Seconds>& sorted, double share) {
  const double place = share * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<std::size_t>(place);
  const Seconds above = sorted[std::min(below + 1, sorted.size() - 1)];
  return sorted[below] + ((place - std::floor(place)) * (above - sorted[below]));
}

void check(const std::function<void()>& launches, const MeasureOptions& options) {
  const support::DefaultFloatMode mode;
  if (!launches) throw Error("cannot measure: there is no function");
  for (const Seconds time : {options.warm_up, options.duration}) {
    if (!std::isfinite(time.count()) || time.count() < 0)
      throw Error("cannot measure: the warm-up and the duration must be finite, and 0 or more");
  }
}

}  // namespace

Sampler::Sampler(const Client& client, std::function<void()> launches, const MeasureOptions& options)
    : client_(client), launches_(std::move(launches)) {
  support::translating_errors([&] {
    prepare_ = options.prepare;
    check(launches_, options);
    Destination(client).refuse_recording("take a time");
    static_cast<void>(take());  // The first call compiles the kernels.
    support::DefaultFloatMode mode;
    const bool can_batch = !prepare_ && !options.cold_caches;
    const Clock::time_point start = Clock::now();
    // The warm-up uses the host's clock, because the device's does not advance for work that launches nothing.
    for (bool grows = can_batch; grows || Clock::now() - start < options.warm_up;) {
      const Clock::time_point before = Clock::now();
      mode.suspended([&] { static_cast<void>(take()); });
      grows = can_batch && Clock::now() - before < kLeastSample && batch_ < kMaxBatch;
      if (grows) batch_ *= 2;
    }
    if (options.cold_caches) evict_ = cache_eviction(client);
  });
}

Seconds Sampler::take() const {
  if (prepare_) support::calling_user(prepare_);
  if (evict_) support::translating_errors(evict_);
  return client_.time([this] {
    for (u32 call = 0; call < batch_; ++call) launches_();
  });
}

MeasureResult summarise(std::vector<Seconds> samples) {
  const support::DefaultFloatMode mode;
  std::vector<Seconds> sorted = samples;
  std::ranges::sort(sorted);
  return {.median = quantile(sorted, 0.5),
          .spread = (quantile(sorted, 0.75) - quantile(sorted, 0.25)) / 2,
          .least = sorted.front(),
          .samples = std::move(samples)};
}

}  // namespace runtime

MeasureResult measure(const Client& client, const std::function<void()>& launches, const MeasureOptions& options) {
  return support::translating_errors([&] {
    using runtime::Clock;
    const std::atomic<Clock::rep>& compiling = runtime::state_of(client).compile_ticks;
    const Clock::rep at_first = compiling;
    const runtime::Sampler sampler(client, launches, options);
    const u32 least_samples = std::max(options.least_samples, 1U);
    std::vector<Seconds> samples;
    u32 spoiled = 0;
    support::DefaultFloatMode mode;
    const Clock::time_point start = Clock::now();
    for (double done = 0; done < 1;) {
      const Clock::rep before = compiling;
      Seconds taken{};
      mode.suspended([&] { taken = sampler.take(); });
      if (compiling == before) {
        samples.push_back(taken / sampler.batch());
      } else if (++spoiled > samples.size() + 100) {
        throw Error("cannot measure: a kernel is compiled anew in most calls; KILN_LOG=1 says why");
      }
      const Seconds spent = Clock::now() - start;
      done = std::min(spent >= options.duration ? 1 : spent / options.duration,
                      static_cast<double>(samples.size()) / least_samples);
      if (options.progress) mode.suspended([&] { support::calling_user([&] { options.progress(done); }); });
    }
    MeasureResult result = runtime::summarise(std::move(samples));
    result.compile = Clock::duration(compiling - at_first);
    result.batch = sampler.batch();
    return result;
  });
}

}  // namespace kiln
