#pragma once

#include <kiln/runtime/client.hpp>

#include <functional>
#include <vector>

namespace kiln {

// Controls how `measure` takes its samples.
struct MeasureOptions {
  // How long to run before the first sample, and roughly how long to keep sampling.
  Seconds warm_up{0.05};
  Seconds duration{0.5};
  // The minimum number of samples, even if they take longer than `duration`.
  u32 least_samples = 5;
  // Evicts the data from the device's caches before each call.
  bool cold_caches = false;
  // Runs before each call, and is not timed. It can restore what a kernel changes in place.
  std::function<void()> prepare{};
  // Receives the fraction of the sampling that is done, from 0 to 1.
  std::function<void(double)> progress{};
};

// The result of `measure`. Every time except `compile` is for one call of the function, by the device's clock.
struct MeasureResult {
  Seconds median{};
  Seconds spread{};  // Half the distance between the quartiles.
  Seconds least{};
  Seconds compile{};               // Time spent tracing, compiling and loading kernels. No sample includes it.
  u32 batch = 1;                   // Calls in each sample. Short calls are timed together to hide the clock's overhead.
  std::vector<Seconds> samples{};  // In the order in which they were taken.
};

// Benchmarks `launches` by calling it many times. It must enqueue its work on `client` or on one of its streams.
MeasureResult measure(const Client& client, const std::function<void()>& launches, const MeasureOptions& options = {});

namespace runtime {

// Times `launches`, one sample at a time. The constructor compiles the kernels, warms up and chooses the batch size.
class Sampler {
 public:
  Sampler(const Client& client, std::function<void()> launches, const MeasureOptions& options);

  [[nodiscard]] u32 batch() const { return batch_; }

  // Takes one sample, and returns the time of the whole batch.
  [[nodiscard]] Seconds take() const;

 private:
  Client client_;
  std::function<void()> launches_;
  std::function<void()> prepare_;
  std::function<void()> evict_;
  u32 batch_ = 1;
};

// Computes the statistics of the samples, of which there must be at least one.
MeasureResult summarise(std::vector<Seconds> samples);

}  // namespace runtime
}  // namespace kiln
